package dedup

import (
	"bytes"
	"encoding/hex"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func batchOf(events ...Event) Batch {
	var b builder
	for _, e := range events {
		b.add(e)
	}
	return b.Batch
}

func diffEvents(want []Event, got Batch) string {
	return cmp.Diff(want, slices.Collect(got.All()), cmpopts.EquateEmpty())
}

func TestBatchKeepsExtremeValues(t *testing.T) {
	want := []Event{
		{Micros: math.MaxInt64, Key: math.MinInt64},
		{Micros: math.MinInt64, Key: math.MaxInt64, ID: bytes.Repeat([]byte{0xff}, 300)},
		{ID: []byte{0}},
	}
	got, err := decodeBatch(encodeBatch(batchOf(want...)))
	if err != nil {
		t.Fatal(err)
	}
	if diff := diffEvents(want, got); diff != "" {
		t.Error(diff)
	}
}

// Savepoints hold these bytes and keys. If this test fails, add a version; do not edit the values.
func TestStoredFormat(t *testing.T) {
	const packed = "d00f0e026162" + "010200"
	const golden, version1 = "0204" + "0a" + "04" + "0e026e" + "1000" + packed, "0104" + packed
	events := []Event{{Micros: 1000, Key: 7, ID: []byte("ab")}, {Micros: 999, Key: 8}}
	if got := hex.EncodeToString(encodeBatch(batchOf(events...).WithLabels(map[int64]string{7: "n", 9: "x"}).WithRange(5))); got != golden {
		t.Errorf("encoded as %s, want %s", got, golden)
	}
	for stored, label := range map[string]string{golden: "n", version1: ""} {
		record, _ := hex.DecodeString(stored)
		if got, err := decodeBatch(record); err != nil || diffEvents(events, got) != "" || got.Label(7) != label {
			t.Errorf("decoded as %v, %v", got, err)
		}
	}

	e := Event{Micros: 2*time.Hour.Microseconds() + 1, Key: 6251812952}
	got := []string{ByKey(time.Hour)(e).String(), ByShard(16, time.Hour)(e).String(), ByKey(time.Hour)(Event{}).String()}
	if diff := cmp.Diff([]string{"6251812952/2", "14/2", "0/-9223372036854775808"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestDecodeRefusesWhatItCannotRead(t *testing.T) {
	record := encodeBatch(batchOf(Event{Micros: 1000, Key: 7, ID: []byte("ab")}, Event{Micros: 5}))
	for n := range record {
		if _, err := decodeBatch(record[:n]); err == nil {
			t.Errorf("the first %d of %d bytes were accepted", n, len(record))
		}
	}
	record[0]++
	if _, err := decodeBatch(record); err == nil || !strings.Contains(err.Error(), "version 3") {
		t.Errorf("a later version gave %v", err)
	}
}

func TestSetComparesExactly(t *testing.T) {
	long := bytes.Repeat([]byte{1}, 16)
	distinct := []Event{
		{}, {Micros: 1}, {Key: 1}, {ID: []byte{0}}, {ID: []byte{0, 0}},
		{ID: long[:15]}, {ID: long}, {ID: append(long[:16:16], 2)},
	}
	got := newSet(0, nil).filter(batchOf(slices.Concat(distinct, distinct)...))
	if diff := diffEvents(distinct, got); diff != "" {
		t.Error(diff)
	}
}

func TestPackerSplitsByBucketAndSize(t *testing.T) {
	p := NewPacker(func(e Event) Bucket { return Bucket{Group: e.Key % 2} })
	for key := range int64(6) {
		p.Add(Event{Key: key, ID: make([]byte, maxBatchBytes/2*(key%2))})
	}
	got := map[string][]int{}
	p.Flush(func(bucket string, b Batch) { got[bucket] = append(got[bucket], b.Len()) })
	if diff := cmp.Diff(map[string][]int{"0/0": {3}, "1/0": {2, 1}}, got); diff != "" {
		t.Error(diff)
	}
	p.Flush(func(string, Batch) { t.Error("a second Flush emitted a batch") })
}

func TestNoAllocationPerEvent(t *testing.T) {
	const events = 10_000
	id := []byte{1, 2, 3}
	allocs := testing.AllocsPerRun(3, func() {
		p := NewPacker(nil)
		for i := range int64(events) {
			p.Add(Event{Micros: i + 1, ID: id})
		}
		p.Flush(func(_ string, b Batch) { newSet(b.Len(), nil).filter(b) })
	})
	if allocs > events/50 {
		t.Errorf("%v allocations for %d events", allocs, events)
	}
}

func BenchmarkPackAndSift(b *testing.B) {
	const events = 100_000
	for b.Loop() {
		p := NewPacker(ByShard(16, time.Hour))
		id := []byte{0, 0}
		for i := range int64(events) {
			p.Add(Event{Micros: i * 70_000, Key: i / 50, ID: id})
		}
		p.Flush(func(_ string, batch Batch) { newSet(batch.Len(), nil).filter(batch) })
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/events, "ns/event")
}
