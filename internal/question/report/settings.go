// Package report lays a digest of jobs out as one HTML page with its charts' code embedded.
package report

import (
	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/question/report/digest"
)

// Settings is what the report was asked for. It holds all that decides a job's result, since the page
// gives commands that ask about the same input.
type Settings struct {
	digest.Params
	EndedBy datatypes.Endings
	Dedup   bool
	Year    datatypes.Year
	Layout  datatypes.Layout
	// From and To limit the rows. A To of 0 means no end.
	From, To datatypes.Micros
	// Rejects means that bad rows were passed over.
	Rejects bool

	// Trace, TaskInputs and JobInputs mean the same from any working directory.
	Trace                 string
	TaskInputs, JobInputs []string
}
