// Package report lays a digest of jobs out as one HTML page with its charts' code embedded.
package report

import (
	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/digest"
)

// Settings is what the report was asked for.
type Settings struct {
	digest.Params
	EndedBy datatypes.Endings
	Dedup   bool
	Year    datatypes.Year

	Trace                 string
	TaskInputs, JobInputs []string
}
