package stages

import (
	"encoding/base64"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/wire"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[record](), encodeRecord, decodeRecord)
	beam.RegisterCoder(reflect.TypeFor[earlierStage](), encodeEarlierStage, decodeEarlierStage)
	beam.RegisterCoder(reflect.TypeFor[update](), encodeUpdate, decodeUpdate)
	beam.RegisterCoder(reflect.TypeFor[Row](), encodeRow, decodeRow)
	beam.RegisterCoder(reflect.TypeFor[shard](), encodeShard, decodeShard)
}

// Checkpoints hold updates too: Flink stores the elements that a step emits while it takes a snapshot.
var (
	recordFormat       = wire.Format{Name: "job record", Version: 2}
	earlierStageFormat = wire.Format{Name: "stage", Version: 2}
	updateFormat       = wire.Format{Name: "update of a job", Version: 2}
	rowFormat          = wire.Format{Name: "row", Version: 1}
	shardFormat        = wire.Format{Name: "shard of jobs", Version: 1}
)

// encodeRecord leaves out the job's ID, which is the key.
func encodeRecord(r record) []byte {
	b := wire.Buffer{Data: recordFormat.Encode(int64(r.Active), wire.Bool(r.HasEarlier), int64(len(r.Groups)))}
	for i := range r.Groups {
		b.Put(r.Groups[i].Largest, r.Groups[i].DueMillis)
		r.Groups[i].Encode(&b)
	}
	return b.Data
}

func decodeRecord(data []byte) (r record, err error) {
	err = recordFormat.Read(data, func(version byte, b *wire.Buffer) {
		if version == 1 {
			r = nextRecordV1(b)
			return
		}
		r = record{Active: datatypes.Micros(b.Next()), HasEarlier: b.Next() != 0, Groups: make([]group, b.Len())}
		for i := range r.Groups {
			r.Groups[i] = group{Largest: b.Next(), DueMillis: b.Next()}
			r.Groups[i].Decode(b)
		}
	})
	return r, err
}

func nextRecordV1(b *wire.Buffer) (r record) {
	g := r.group("")
	g.Largest = b.Next()
	if latest := nextSpan(b); latest.Count > 0 {
		g.Spans = []datatypes.Span{latest}
	}
	r.HasEarlier, g.Events = b.Next() != 0, nextEndingV1(b)
	g.DueMillis, r.Active = b.Next(), datatypes.Micros(b.Next())
	return r
}

func nextSpan(b *wire.Buffer) datatypes.Span {
	return datatypes.Span{First: datatypes.Micros(b.Next()), Last: datatypes.Micros(b.Next()), Count: b.Next()}
}

// nextEndingV1 reads whether and when a job ended. Version 1 did not keep how.
func nextEndingV1(b *wire.Buffer) []job.Event {
	ended, at := b.Next(), b.Next()
	if ended == 0 {
		return nil
	}
	return []job.Event{{Time: datatypes.Micros(at), Type: datatypes.Finish}}
}

func encodeEarlierStage(s earlierStage) []byte {
	b := wire.Buffer{Data: earlierStageFormat.Encode(int64(s.Span.First), int64(s.Span.Last), s.Span.Count, wire.Bool(s.Pinned))}
	b.PutText(s.Group)
	return b.Data
}

func decodeEarlierStage(data []byte) (s earlierStage, err error) {
	err = earlierStageFormat.Read(data, func(version byte, b *wire.Buffer) {
		s = earlierStage{Span: nextSpan(b), Pinned: b.Next() != 0}
		if version > 1 {
			s.Group = b.NextText()
		}
	})
	return s, err
}

func encodeUpdate(u update) []byte {
	b := wire.Buffer{Data: updateFormat.Encode(int64(len(u.Jobs)))}
	for i := range u.Jobs {
		b.Put(int64(u.Jobs[i].ID))
		u.Jobs[i].Encode(&b)
	}
	if u.Written { // No checkpoint holds such an update.
		b.Put(1)
	}
	return b.Data
}

func decodeUpdate(data []byte) (u update, err error) {
	err = updateFormat.Read(data, func(version byte, b *wire.Buffer) {
		if version == 1 {
			u.Jobs = []job.State{{Events: nextEndingV1(b)}}
			for len(b.Data) > 0 {
				u.Jobs[0].Spans = append(u.Jobs[0].Spans, nextSpan(b))
			}
			return
		}
		u.Jobs = make([]job.State, b.Len())
		for i := range u.Jobs {
			u.Jobs[i].ID = datatypes.JobID(b.Next())
			u.Jobs[i].Decode(b)
		}
		u.Written = len(b.Data) > 0 && b.Next() != 0
	})
	return u, err
}

func encodeShard(s shard) []byte {
	const usualEntryBytes = 64
	b := wire.Buffer{Data: slices.Grow(shardFormat.Encode(s.SweepMillis, int64(len(s.Jobs))), len(s.Jobs)*usualEntryBytes)}
	for _, e := range s.Jobs {
		b.Put(int64(e.ID), e.ExpiryMillis, int64(len(e.Record)))
		b.Data = append(b.Data, e.Record...)
	}
	return b.Data
}

// decodeShard needs no versions, since no runner saves shards.
func decodeShard(data []byte) (s shard, err error) {
	err = shardFormat.Read(data, func(_ byte, b *wire.Buffer) {
		s = shard{SweepMillis: b.Next(), Jobs: make([]shardEntry, b.Len())}
		for i := range s.Jobs {
			s.Jobs[i] = shardEntry{ID: datatypes.JobID(b.Next()), ExpiryMillis: b.Next(), Record: b.NextBytes()}
		}
	})
	return s, err
}

// ruleMark stands before a row's rule, where a text would start with its length.
const ruleMark = -1

func encodeRow(r Row) []byte {
	b := wire.Buffer{Data: rowFormat.Encode(int64(r.Table), int64(r.Job), int64(r.Span.First), int64(r.Span.Last), r.Span.Count)}
	b.PutText(r.Name)
	for _, value := range r.By {
		b.PutText(value)
	}
	if r.Rule != "" {
		b.Put(ruleMark)
		b.PutText(r.Rule)
	}
	return b.Data
}

func decodeRow(data []byte) (r Row, err error) {
	err = rowFormat.Read(data, func(_ byte, b *wire.Buffer) {
		r = Row{Table: Table(b.Next()), Job: datatypes.JobID(b.Next()), Span: nextSpan(b), Name: b.NextText(), By: nextTexts(b)}
		if len(b.Data) > 0 && b.Next() == ruleMark {
			r.Rule = b.NextText()
		}
	})
	return r, err
}

// nextTexts reads texts up to the end, or to a mark. A negative varint is odd.
func nextTexts(b *wire.Buffer) (texts []string) {
	for len(b.Data) > 0 && b.Data[0]%2 == 0 {
		texts = append(texts, b.NextText())
	}
	return texts
}

// tagOf returns the tag of a timer that holds a row. Flink takes only UTF-8 there.
func tagOf(r Row) string { return base64.RawStdEncoding.EncodeToString(encodeRow(r)) }

func emitTagged(tag string, emit func(Row)) error {
	data, err := base64.RawStdEncoding.DecodeString(tag)
	if err != nil {
		return err
	}
	row, err := decodeRow(data)
	if err != nil {
		return err
	}
	emitEach(row, emit)
	return nil
}
