package outbox

import (
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/stream/source"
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
	Job     datatypes.JobID `json:"job,omitempty"`
	Submits int64           `json:"submits,omitempty"`

	Forgotten bool `json:"forgotten,omitempty"`

	Source *source.Update `json:"source,omitempty"`

	Bucket  string `json:"bucket,omitempty"`
	Repeats int64  `json:"repeats,omitempty"`
	Bytes   int64  `json:"bytes,omitempty"`
}

func resultNote(r datatypes.Result) (string, note) {
	return writerKey, note{Job: r.Job, Submits: r.Submits}
}

func forgottenNote(int64) (string, note) { return writerKey, note{Forgotten: true} }

func sourceNote(u source.Update) (string, note) { return writerKey, note{Source: &u} }

func dedupNote(r dedup.Report) (string, note) {
	return writerKey, note{Bucket: r.Bucket, Repeats: r.Repeats, Bytes: r.Bytes}
}

var noteFormat = wire.Format{Name: "note to the writer", Version: 1}

func encodeNote(n note) ([]byte, error) { return wire.EncodeJSON(noteFormat, n) }

func decodeNote(data []byte) (note, error) { return wire.DecodeJSON[note](noteFormat, data) }
