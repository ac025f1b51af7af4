package outbox

import (
	"cmp"
	"reflect"
	"strconv"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/internal/tracker/stages"
	"example.com/jobstages/transforms/dedup"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[note](), encodeNote, decodeNote)
	register.Function1x2(resultNote)
	register.Function1x2(forgottenNote)
	register.Function1x2(sourceNote)
	register.Function1x2(dedupNote)
}

// writerKey is the one key of all notes.
const writerKey = "writer"

// note is any one of the writer's inputs.
type note struct {
	// Table is 0 for a result.
	Table   spec.Emit        `json:"table,omitempty"`
	Job     datatypes.JobID  `json:"job,omitempty"`
	Name    string           `json:"name,omitempty"`
	By      []string         `json:"by,omitempty"`
	First   datatypes.Micros `json:"first,omitempty"`
	Last    datatypes.Micros `json:"last,omitempty"`
	Submits int64            `json:"submits,omitempty"`
	Rule    string           `json:"rule,omitempty"`

	// Forgotten stands for that many Jobs, or else for one.
	Forgotten bool  `json:"forgotten,omitempty"`
	Jobs      int64 `json:"jobs,omitempty"`

	Source *source.Update `json:"source,omitempty"`

	Bucket  string `json:"bucket,omitempty"`
	Repeats int64  `json:"repeats,omitempty"`
	Bytes   int64  `json:"bytes,omitempty"`
}

// resultNote takes a row of any table. Savepoints know the step by this name.
func resultNote(r stages.Row) (string, note) {
	// Text is taken as the tables will show it, so that a row equals the one that is read back.
	n := note{Job: r.Job, Name: strings.ToValidUTF8(r.Name, "\uFFFD"), Submits: r.Span.Count, Rule: r.Rule}
	for _, value := range r.By {
		n.By = append(n.By, strings.ToValidUTF8(value, "\uFFFD"))
	}
	if r.Table != spec.EmitResults {
		n.Table, n.First, n.Last = r.Table, r.Span.First, r.Span.Last
	}
	return writerKey, n
}

func (n note) row() row {
	job := cmp.Or(n.Name, strconv.FormatInt(int64(n.Job), 10))
	return row{job: job, by: n.By, rule: n.Rule, span: datatypes.Span{First: n.First, Last: n.Last, Count: n.Submits}}
}

func forgottenNote(jobs int64) (string, note) { return writerKey, note{Forgotten: true, Jobs: jobs} }

func sourceNote(u source.Update) (string, note) { return writerKey, note{Source: &u} }

func dedupNote(r dedup.Report) (string, note) {
	return writerKey, note{Bucket: r.Bucket, Repeats: r.Repeats, Bytes: r.Bytes}
}

var noteFormat = wire.Format{Name: "note to the writer", Version: 1}

func encodeNote(n note) ([]byte, error) { return wire.EncodeJSON(noteFormat, n) }

func decodeNote(data []byte) (note, error) { return wire.DecodeJSON[note](noteFormat, data) }
