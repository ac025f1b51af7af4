package source

import (
	"reflect"

	"example.com/jobstages/internal/spec"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/transforms/dedup"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[Update](), encodeUpdate, decodeUpdate)
	register.Emitter3[beam.EventTime, string, dedup.Batch]()
	register.Emitter2[beam.EventTime, Update]()
}

// Update is what the source reports to the writer.
type Update struct {
	Progress Progress `json:"progress"`
	Warnings []string `json:"warnings,omitempty"`
	// BadRows holds the reports of the files that had any.
	BadRows []BadRows `json:"bad_rows,omitempty"`
	// Seen is set by a source that drops the repeats itself.
	Seen *Seen `json:"seen,omitempty"`
}

// Seen counts the repeats since the stream began, and what is held now to know them.
type Seen struct {
	Repeats int64 `json:"repeats"`
	Buckets int   `json:"buckets"`
	Bytes   int64 `json:"bytes"`
}

// BadRows lists the bad or late rows of one file or record.
type BadRows struct {
	File string        `json:"file"`
	Rows []rows.Reject `json:"rows"`
}

// Progress is what the source has done since the stream began.
type Progress struct {
	// Serial counts the updates, which may overtake each other.
	Serial int64         `json:"serial"`
	Tasks  TableProgress `json:"task_events"`
	Jobs   TableProgress `json:"job_events"`
	// Late counts the SUBMITs and ending events that were left out as too late.
	Late    int64 `json:"late_rows"`
	Rejects int64 `json:"bad_rows"`
	// Backlog counts the files that are settling or waiting for their poll.
	Backlog int `json:"backlog_files"`
	// Stuck names the files that cannot be read as they are.
	Stuck []string `json:"stuck_files"`
	// Waiting says why the watermark stands still, if a table lags or both are idle.
	Waiting string `json:"waiting"`
	// Dated means that the times count from 1970.
	Dated bool `json:"dated,omitempty"`
	// Named means that jobs have names, and BatchLog that the first rows were of a batch system's log.
	Named    bool `json:"named,omitempty"`
	BatchLog bool `json:"batch_log,omitempty"`
	// Ended means that the source has stopped, so that only the final flush is left.
	Ended bool `json:"input_ended,omitempty"`
}

// TableProgress is the part of [Progress] that is about one table.
type TableProgress struct {
	Files int64 `json:"files"`
	Rows  int64 `json:"rows"`
	// Latest is how far the table has come: its clock, unless input from before that still waits.
	Latest datatypes.Micros `json:"latest_us"`

	// Records counts those read from a topic, Empty those of them with no value, and Lag those still to read.
	Records int64  `json:"records,omitempty"`
	Empty   int64  `json:"empty_records,omitempty"`
	Lag     *int64 `json:"lag_records,omitempty"`
}

// Watermark follows the slower table. It never goes back.
func (p *Progress) Watermark() datatypes.Micros { return min(p.Tasks.Latest, p.Jobs.Latest) }

func (p *Progress) hasRows() bool { return p.Tasks.Rows+p.Jobs.Rows > 0 }

// Of returns the progress of a table.
func (p *Progress) Of(table spec.Table) *TableProgress {
	if table == spec.Jobs {
		return &p.Jobs
	}
	return &p.Tasks
}

var updateFormat = wire.Format{Name: "progress of the source", Version: 1}

func encodeUpdate(u Update) ([]byte, error) { return wire.EncodeJSON(updateFormat, u) }

func decodeUpdate(data []byte) (Update, error) { return wire.DecodeJSON[Update](updateFormat, data) }
