package datatypes

// BoundKind says what one end of a range of times was given as. The zero value leaves that to the time:
// 0 is then no bound, one within the first 365 days is a duration, and any other is a date.
type BoundKind uint8

const (
	// AsDuration counts from the log's time 0. It is refused on a log with dates, where that lies in 1970.
	AsDuration BoundKind = iota + 1
	// AsDate counts from 1970.
	AsDate
	// AsLocalDate is a date that was given with no offset and no zone. It is in UTC, unless the log names a zone.
	AsLocalDate
)
