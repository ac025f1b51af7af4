package datatypes

// Summary says what a batch run read and wrote. It travels through the graph as data, so it is exact
// even where a runner did some of the work twice.
type Summary struct {
	// Formats names each kind of file found, such as "2011 CSV, gzip".
	Formats []string
	// TaskRows and JobRows count good rows. AllocRows of them belong to alloc sets, and were skipped.
	TaskRows, JobRows, AllocRows int64
	// Rejects counts the bad rows that were listed and passed over.
	Rejects int64
	// Submits counts the task SUBMITs of all jobs, repeats included.
	Submits int64
	// Repeats counts the SUBMITs of selected jobs that deduplication dropped.
	Repeats int64
	// Filtered counts the task rows of selected jobs that failed a test of Where.
	Filtered int64
	// Jobs counts the selected jobs: by default, those that finished.
	Jobs int64
	// JobsWithoutSubmit counts the selected jobs that have no SUBMIT in the input, and so no result.
	JobsWithoutSubmit int64
	// Lines counts the rows of results, without a header.
	Lines int64
	// SelectedSubmits counts the SUBMITs of the selected jobs, repeats included.
	SelectedSubmits int64
	// PassedOver counts, by what they are, the rows of a batch system's log that are no events.
	PassedOver map[string]int64
	// SkippedFiles counts the files in folders and globs that were not read: hidden, unfinished, not data or copies.
	SkippedFiles map[string]int64
	// BatchLog means that the input is a batch system's log: jobs are users, and all are selected.
	BatchLog bool
	// Gaps has an entry for each gap of a sweep, smallest first.
	Gaps []GapEffect
	// Messages are warnings, about input that may have changed the answer without being an error.
	Messages []Message
}

// GapEffect sums up the selected jobs at one gap.
type GapEffect struct {
	Gap    Micros
	Stages int64
	// Changed counts the jobs whose result differs from that at the gap before.
	Changed int64
}
