package watch

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/stream/source"
)

func TestALastRowWithNoLineEndWaits(t *testing.T) {
	for _, tail := range []bool{false, true} {
		b := newLog(t, ".", tail)
		b.put("log", strings.TrimSpace(submits(1, 2)))
		b.put("only", strings.TrimSpace(submits(3)))
		b.want("1@0")
		b.restore("second")
		b.poll(lineEndTimeout - 5*time.Second)
		b.want()
		b.poll(5 * time.Second)
		if tail {
			b.want()
			b.params.Spec.Stream.StopWhenIdle = time.Second
			b.poll(time.Second)
		}
		if diff := cmp.Diff([]int64{2, 3}, b.drain()); diff != "" {
			t.Errorf("tail %v (-want +got):\n%s", tail, diff)
		}
	}
}

func TestASignalLeavesALastRowToTheNextStart(t *testing.T) {
	for _, tail := range []bool{false, true} {
		b := newLog(t, "log", tail)
		b.params.Spec.Year, b.params.StopFile = datatypes.Trace2011, filepath.Join(b.params.Spec.Output, "_stop")
		b.put("log", "job_id,task_index,event_type,time\n1,0,0,1000000\n1,0,0,2000000")
		stop, _ := filepath.Rel(b.dir, b.params.StopFile)
		b.put(stop, "interrupted\n")
		b.want("1@0")
		if got := b.checkpoint.State.Progress; !got.Ended || len(got.Stuck) > 0 || b.warnings != nil {
			t.Errorf("tail %v: %+v, with the warnings %q", tail, got, b.warnings)
		}
		b.restore("second")
		b.add("log", "0")
		b.put(stop, "")
		if got := b.drain(); got[len(got)-1] != 20 {
			t.Errorf("tail %v: %v", tail, got)
		}
	}
}

func TestALastRowDoesNotBecomeTooLateAsItWaits(t *testing.T) {
	for _, tail := range []bool{false, true} {
		b := newLog(t, ".", tail)
		b.put("a", strings.TrimSpace(submits(10, 20)))
		b.put("b", submits(upTo(30, 1000)...))
		if got := b.drain(); len(got) != 99 || b.checkpoint.State.Progress.Watermark() != 120e6 {
			t.Errorf("tail %v: %d rows, and %+v", tail, len(got), b.checkpoint.State.Progress)
		}
		b.poll(lineEndTimeout)
		b.want("20@120")
		if got := b.checkpoint.State.Progress; got.Watermark() != 1000e6 || got.Late > 0 {
			t.Errorf("tail %v: %+v", tail, got)
		}
	}
}

func TestAQuoteThatStaysOpenIsABadRow(t *testing.T) {
	const open = "2000000,1,0,0,\"a\n"
	for before, line := range map[string]string{header: "2", header + "1000000,1,0,0,\n": "3"} {
		for _, rejects := range []string{"", "bad.csv"} {
			b := newLog(t, "log", true)
			b.params.Spec.Year, b.params.Spec.Rejects = datatypes.Trace2011, rejects
			b.put("log", before+open)
			b.poll(0)
			b.poll(time.Hour) // With no more lines, the cell may still be closed.
			b.events, b.warnings = nil, nil
			for _, s := range []int64{3, 4} {
				b.add("log", rowsAt("%d,1,0,0,\n", []int64{s}))
				if next := b.poll(quoteTimeout * 2 / 3); next == source.Stop || b.events != nil {
					t.Fatalf("events %v", b.events)
				}
			}
			_, err := b.try(quoteTimeout / 2)
			if rejects == "" {
				if err == nil || !strings.Contains(err.Error(), "log, line "+line) {
					t.Errorf("got %v", err)
				}
				continue
			}
			b.must(err)
			b.add("log", "5000000,1,0,0,\n")
			b.wantLeftOut("log:" + line + ":" + strings.TrimSpace(open))
			if diff := cmp.Diff([]int64{3, 4, 5}, b.drain()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		}
	}
}
