package datatypes

// Layout says how to read an event log whose columns, types or times are not those of Google's traces.
// Its zero value finds the columns by their names.
type Layout struct {
	// TaskColumns and JobColumns are lists of ROLE=COLUMN, as in "time=ts,job_name=meta.job,type=3".
	// The roles are time, job or job_name, task or task_name, and type. A column is a header's name, a
	// position from 1, or a JSON path. If all are positions, the files have no header. In TaskColumns,
	// type=none makes every row a SUBMIT.
	TaskColumns, JobColumns string `json:",omitempty"`
	// EventTypes is a list of VALUE=TYPE, as in "queued=submit,done=finish,*=other". Without *, a value
	// that is not listed is a bad row.
	EventTypes string `json:",omitempty"`
	// Header is the line of titles for delimited text that has none, as in "JobID|User|Submit".
	Header string `json:",omitempty"`
	// Decimal is point or comma: the decimal mark of numbers in text. The other then groups thousands.
	// Empty takes either mark, and refuses a number that could be read in both ways.
	Decimal string `json:",omitempty"`
	// TimeUnit is s, ms, us or ns, for times that are numbers. Empty means the unit in the column's name,
	// or else us. Outside Google's traces, such a time must then be a date from 1990 to 2100.
	TimeUnit string `json:",omitempty"`
	// TimeZone is an IANA name, for date-times with no offset. Empty means UTC.
	TimeZone string `json:",omitempty"`
	// RepeatedHour is earlier or later: the instant that is meant by a time which the clocks of TimeZone
	// showed twice. Empty makes that a bad row, except in a batch system's log and in a stream.
	RepeatedHour string `json:",omitempty"`
	// TimeFormat says how date-times are written, as for strptime: "%d/%m/%Y %H:%M". Empty takes those
	// that can be read in one way only.
	TimeFormat string `json:",omitempty"`
}
