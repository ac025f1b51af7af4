package stages

import (
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/eventtime"
	"example.com/jobstages/internal/sdk/wire"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[jobRecord](), encodeJobRecord, decodeJobRecord)
	beam.RegisterCoder(reflect.TypeFor[openStage](), encodeOpenStage, decodeOpenStage)
	beam.RegisterCoder(reflect.TypeFor[jobNews](), encodeJobNews, decodeJobNews)
}

// jobRecord is what is kept of a job until it is forgotten.
type jobRecord struct {
	// Largest is raised at each merge, so a stage's expiry never loses a result.
	Largest int64
	// Latest is the stage with the last SUBMIT. HasEarlier is set once another has gone to the list.
	Latest     datatypes.Span
	HasEarlier bool
	Ended      bool
	EndedAt    datatypes.Micros
	// DueMillis is the watermark at which the result is, or was, to be emitted.
	DueMillis int64
	// Active is the later of the job's last event and the watermark when that arrived.
	Active datatypes.Micros
}

// result has no SUBMITs until the job has ended.
func (j jobRecord) result(id int64) datatypes.Result {
	if !j.Ended {
		return datatypes.Result{Job: datatypes.JobID(id)}
	}
	return datatypes.Result{Job: datatypes.JobID(id), Submits: j.Largest}
}

// openStage is a stage in the list that expires.
type openStage struct {
	Span datatypes.Span
	// Pinned marks a stage within one gap of time 0. A SUBMIT at that time is never too late, so
	// the stage stays for as long as its job.
	Pinned bool
}

func (s openStage) EventTime() beam.EventTime {
	if s.Pinned {
		return eventtime.Horizon
	}
	return eventtime.FromMicros(int64(s.Span.Last))
}

// Checkpoints hold all three: Flink also stores the elements that a step emits while it snapshots.
var (
	jobRecordFormat = wire.Format{Name: "job record", Version: 1}
	openStageFormat = wire.Format{Name: "stage", Version: 1}
	jobNewsFormat   = wire.Format{Name: "news of a job", Version: 1}
)

func encodeJobRecord(j jobRecord) ([]byte, error) {
	return jobRecordFormat.Encode(j.Largest, int64(j.Latest.First), int64(j.Latest.Last), j.Latest.Count,
		wire.Bool(j.HasEarlier), wire.Bool(j.Ended), int64(j.EndedAt), j.DueMillis, int64(j.Active)), nil
}

func decodeJobRecord(data []byte) (j jobRecord, err error) {
	var hasEarlier, ended int64
	_, err = jobRecordFormat.Decode(data, &j.Largest, (*int64)(&j.Latest.First), (*int64)(&j.Latest.Last), &j.Latest.Count,
		&hasEarlier, &ended, (*int64)(&j.EndedAt), &j.DueMillis, (*int64)(&j.Active))
	j.HasEarlier, j.Ended = hasEarlier != 0, ended != 0
	return j, err
}

func encodeOpenStage(s openStage) ([]byte, error) {
	return openStageFormat.Encode(int64(s.Span.First), int64(s.Span.Last), s.Span.Count, wire.Bool(s.Pinned)), nil
}

func decodeOpenStage(data []byte) (s openStage, err error) {
	var pinned int64
	_, err = openStageFormat.Decode(data, (*int64)(&s.Span.First), (*int64)(&s.Span.Last), &s.Span.Count, &pinned)
	s.Pinned = pinned != 0
	return s, err
}

func encodeJobNews(n jobNews) ([]byte, error) {
	fields := []int64{wire.Bool(n.Ended), int64(n.EndedAt)}
	for _, span := range n.Spans {
		fields = append(fields, int64(span.First), int64(span.Last), span.Count)
	}
	return jobNewsFormat.Encode(fields...), nil
}

func decodeJobNews(data []byte) (n jobNews, err error) {
	var ended int64
	data, err = jobNewsFormat.Decode(data, &ended, (*int64)(&n.EndedAt))
	n.Ended = ended != 0
	for err == nil && len(data) > 0 {
		var span datatypes.Span
		data, err = jobNewsFormat.Fields(data, (*int64)(&span.First), (*int64)(&span.Last), &span.Count)
		n.Spans = append(n.Spans, span)
	}
	return n, err
}
