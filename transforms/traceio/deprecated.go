package traceio

import "github.com/apache/beam/sdks/v2/go/pkg/beam"

// ReadMarks reads the job table.
//
// Deprecated: It is now called [ReadJobEndings].
func ReadMarks(s beam.Scope, f *Files) (endings, selected, stats beam.PCollection) {
	return ReadJobEndings(s, f)
}

// ReadRuns reads the task table.
//
// Deprecated: It is now called [ReadSubmitSpans].
func ReadRuns(s beam.Scope, f *Files, selected beam.PCollection) (spans, stats beam.PCollection) {
	return ReadSubmitSpans(s, f, selected)
}
