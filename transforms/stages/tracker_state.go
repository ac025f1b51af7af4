package stages

import (
	"encoding/binary"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/wire"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[jobRecord](), encodeJobRecord, decodeJobRecord)
	beam.RegisterCoder(reflect.TypeFor[openStage](), encodeOpenStage, decodeOpenStage)
	beam.RegisterCoder(reflect.TypeFor[jobNews](), encodeJobNews, decodeJobNews)
	beam.RegisterCoder(reflect.TypeFor[shard](), encodeShard, decodeShard)
}

// Checkpoints hold all three: Flink also stores the elements that a step emits while it snapshots.
var (
	jobRecordFormat = wire.Format{Name: "job record", Version: 1}
	openStageFormat = wire.Format{Name: "stage", Version: 1}
	jobNewsFormat   = wire.Format{Name: "news of a job", Version: 1}
)

func appendFields(data []byte, fields ...int64) []byte {
	for _, field := range fields {
		data = binary.AppendVarint(data, field)
	}
	return data
}

func encodeJobRecord(j jobRecord) ([]byte, error) { return j.appendTo(jobRecordFormat.Encode()), nil }

func (j jobRecord) appendTo(data []byte) []byte {
	return appendFields(data, j.Largest, int64(j.Latest.First), int64(j.Latest.Last), j.Latest.Count,
		wire.Bool(j.HasEarlier), wire.Bool(j.Ended), int64(j.EndedAt), j.DueMillis, int64(j.Active))
}

func decodeJobRecord(data []byte) (j jobRecord, err error) {
	if data, err = jobRecordFormat.Decode(data); err == nil {
		_, err = j.read(data)
	}
	return j, err
}

func (j *jobRecord) read(data []byte) (rest []byte, err error) {
	var hasEarlier, ended int64
	rest, err = jobRecordFormat.Fields(data, &j.Largest, (*int64)(&j.Latest.First), (*int64)(&j.Latest.Last), &j.Latest.Count,
		&hasEarlier, &ended, (*int64)(&j.EndedAt), &j.DueMillis, (*int64)(&j.Active))
	j.HasEarlier, j.Ended = hasEarlier != 0, ended != 0
	return rest, err
}

func encodeOpenStage(s openStage) ([]byte, error) { return s.appendTo(openStageFormat.Encode()), nil }

func (s openStage) appendTo(data []byte) []byte {
	return appendFields(data, int64(s.Span.First), int64(s.Span.Last), s.Span.Count, wire.Bool(s.Pinned))
}

func decodeOpenStage(data []byte) (s openStage, err error) {
	if data, err = openStageFormat.Decode(data); err == nil {
		_, err = s.read(data)
	}
	return s, err
}

func (s *openStage) read(data []byte) (rest []byte, err error) {
	var pinned int64
	rest, err = openStageFormat.Fields(data, (*int64)(&s.Span.First), (*int64)(&s.Span.Last), &s.Span.Count, &pinned)
	s.Pinned = pinned != 0
	return rest, err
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

var shardFormat = wire.Format{Name: "shard of jobs", Version: 1}

func encodeShard(s shard) ([]byte, error) {
	const usualJobBytes = 48
	data := slices.Grow(shardFormat.Encode(s.SweepMillis, int64(len(s.Jobs))), len(s.Jobs)*usualJobBytes)
	for _, job := range s.Jobs {
		data = job.Record.appendTo(appendFields(data, job.ID, int64(len(job.Earlier))))
		for _, stage := range job.Earlier {
			data = stage.appendTo(data)
		}
	}
	return data, nil
}

func decodeShard(data []byte) (s shard, err error) {
	var jobs, stages int64
	data, err = shardFormat.Decode(data, &s.SweepMillis, &jobs)
	s.Jobs = make([]shardJob, 0, min(max(jobs, 0), int64(len(data))))
	for ; err == nil && jobs > 0; jobs-- {
		var job shardJob
		if data, err = shardFormat.Fields(data, &job.ID, &stages); err == nil {
			data, err = job.Record.read(data)
		}
		for ; err == nil && stages > 0; stages-- {
			var stage openStage
			data, err = stage.read(data)
			job.Earlier = append(job.Earlier, stage)
		}
		s.Jobs = append(s.Jobs, job)
	}
	return s, err
}
