package stages

import (
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/transforms/dedup"
)

func init() {
	beam.RegisterDoFn(&packFn{})
	register.Emitter2[beam.EventTime, dedup.Batch]()
}

// packFn packs a bundle's elements for the tracker, where each element costs round trips to the runner.
type packFn struct {
	// Identify, if set, makes a SUBMIT of each element. Otherwise they are events, of which it takes the SUBMITs or,
	// if EndedBy is set, those endings.
	Identify *beam.EncodedFunc
	EndedBy  datatypes.Endings

	packer *dedup.Packer
	// earliest is the least timestamp in the packer. The runner holds the watermark there.
	earliest beam.EventTime
	id       wire.Buffer
}

// StartBundle drops what a failed bundle has left, as the runner sends those elements again.
func (fn *packFn) StartBundle(func(beam.EventTime, dedup.Batch)) {
	fn.packer = dedup.NewPacker(func(dedup.Event) (one dedup.Bucket) { return one })
}

func (fn *packFn) ProcessElement(at beam.EventTime, element beam.T, emit func(beam.EventTime, dedup.Batch)) {
	const maxBytes = 1 << 20
	e, wanted := fn.eventOf(element)
	if !wanted {
		return
	}
	if fn.packer.Size() == 0 || at < fn.earliest {
		fn.earliest = at
	}
	if fn.packer.Add(e); fn.packer.Size() >= maxBytes {
		fn.FinishBundle(emit)
	}
}

// eventOf makes a key both the job and its group, so that two keys with one hash stay apart.
func (fn *packFn) eventOf(element beam.T) (_ dedup.Event, wanted bool) {
	if fn.Identify != nil {
		result := fn.Identify.Fn.Call([]any{element})
		key, at := result[0].(string), result[1].(time.Time)
		fn.id.Data = job.EventID(fn.id.Data[:0], datatypes.Submit, 0)
		fn.id.PutText(key)
		return dedup.Event{Micros: at.UnixMicro(), Key: int64(datatypes.JobNamed(key)), ID: fn.id.Data}, true
	}
	e := eventOf(element)
	fn.id.Data = job.EventID(fn.id.Data[:0], e.Type, 0)
	return dedup.Event{Micros: int64(e.Time), Key: int64(e.Job), ID: fn.id.Data}, fn.EndedBy.Has(e.Type) || (fn.EndedBy == 0 && e.Type == datatypes.Submit)
}

func (fn *packFn) FinishBundle(emit func(beam.EventTime, dedup.Batch)) {
	fn.packer.Flush(func(_ string, batch dedup.Batch) { emit(fn.earliest, batch) })
}
