package stages

import (
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/statetest"
)

// Savepoints hold the bytes and tags in this file. If a test fails, add a version; do not edit the values.

var storedState = job.State{
	Submits: job.Submits{Spans: []datatypes.Span{{First: 1, Last: datatypes.AfterTrace, Count: 3}}},
	Events:  []job.Event{{Time: 2, Type: datatypes.Finish}},
}

const (
	spanBytes  = "\x02" + "\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01" + "\x06"
	stateBytes = "\x02\x02" + "\x02\xfc\xff\xff\xff\xff\xff\xff\xff\xff\x01\x06" + "\x00" + "\x04\x04\x08" + "\x00"
)

func stored[T any](t *testing.T, value T, golden string, encode func(T) []byte, decode func([]byte) (T, error)) {
	t.Helper()
	statetest.Stored(t, value, golden, func(v T) ([]byte, error) { return encode(v), nil }, decode)
}

func TestTrackStoredFormat(t *testing.T) {
	stored(t, record{Groups: []group{{storedState, 5, 4}}, Active: 1000, HasEarlier: true}, "\x02\xd0\x0f\x02\x02\x0a\x08"+stateBytes, encodeRecord, decodeRecord)
	stored(t, earlierStage{Group: "g", Span: storedState.Spans[0], Pinned: true}, "\x02"+spanBytes+"\x02\x02g", encodeEarlierStage, decodeEarlierStage)
	stored(t, update{Jobs: []job.State{storedState}}, "\x02\x02\x00"+stateBytes, encodeUpdate, decodeUpdate)
	stored(t, Row{StagesTable, 7, "n", []string{"", "b"}, storedState.Spans[0], ""}, "\x01\x04\x0e"+spanBytes+"\x02n\x00\x02b", encodeRow, decodeRow)
	stored(t, Row{AlertsTable, 7, "n", []string{"b"}, storedState.Spans[0], "9/1s"}, "\x01\x08\x0e"+spanBytes+"\x02n\x02b\x01\x089/1s", encodeRow, decodeRow)
	instants := job.State{Instants: []datatypes.Span{{First: 3, Last: 3, Count: 2}}}
	stored(t, update{Jobs: []job.State{instants}}, "\x02\x02\x00"+"\x0e\x02\x06\x00\x04\x00"+"\x00", encodeUpdate, decodeUpdate)
	stored(t, shard{SweepMillis: 4, Jobs: []shardEntry{{ID: 5, ExpiryMillis: 6, Record: []byte("r")}}}, "\x01\x08\x02"+"\x0a\x0c\x02r", encodeShard, decodeShard)

	j := newTrackedJob(t)
	j.submit(30, 50)
	j.finish(60)
	if diff := cmp.Diff(map[string]beam.EventTime{"AQICAAACAA": 70_001, "forget": 1_060_001, "forget stages": 1_060_001, "stages@2": 220_002}, j.key.Timers); diff != "" {
		t.Error(diff)
	}
}

func TestTrackStoredFormatOfVersion1(t *testing.T) {
	r, err := decodeRecord([]byte("\x01\x0a" + spanBytes + "\x00\x02\x04\x08\xd0\x0f"))
	if diff := cmp.Diff(record{Groups: []group{{storedState, 5, 4}}, Active: 1000}, r); err != nil || diff != "" {
		t.Errorf("the record: %v (-want +got):\n%s", err, diff)
	}
	u, err := decodeUpdate([]byte("\x01\x02\x04" + spanBytes))
	if diff := cmp.Diff(update{Jobs: []job.State{storedState}}, u); err != nil || diff != "" {
		t.Errorf("the update: %v (-want +got):\n%s", err, diff)
	}
}

func TestTrackGoesOnFromStateOfVersion1(t *testing.T) {
	// A job with SUBMITs at 30 and 50 s, which finished at 60 s.
	restored := func() *trackedJob {
		r, err := decodeRecord([]byte("\x01\x02\x80\xc2\xd7\x2f\x80\xc2\xd7\x2f\x02\x02\x02\x80\x9c\x9c\x39\xe2\xc5\x08\x80\x9c\x9c\x39"))
		testenv.Must(t, err)
		stage, err := decodeEarlierStage([]byte("\x01\x80\x8e\xce\x1c\x80\x8e\xce\x1c\x02\x00"))
		testenv.Must(t, err)
		j := newTrackedJob(t)
		j.key.State = map[string][]any{"job": {r}, "stages": {stage}}
		j.key.Timers = map[string]beam.EventTime{"due": 70_001, "forget": 1_060_001, "forget stages": 1_060_001, "stages@2": 220_002}
		return j
	}
	j := restored()
	j.wantAt(70)
	j.wantAt(70.001, 1)

	j = restored()
	j.submit(40, 65)
	j.wantAt(75)
	j.wantAt(75.001, 3)
}
