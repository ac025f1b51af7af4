package watch

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/testenv"
)

func (b *bench) compress(from, to string) {
	b.put(to, zipped(b.read(from)))
	b.must(os.Remove(filepath.Join(b.dir, from)))
}

func TestACompressedRotationIsKnownByItsContent(t *testing.T) {
	for _, name := range []string{"a.log-2026-12-29.gz", "a.1.log.gz", "yesterday"} {
		for _, restart := range []bool{false, true} {
			b := newLog(t, "a.log", true)
			b.put("a.log", submits(upTo(10, 1000)...))
			b.drain()
			b.add("a.log", submits(upTo(1010, 1500)...))
			b.compress("a.log", name)
			b.put("b.log.gz", zipped(submits(7)))
			b.put("a.log", submits(upTo(1510, 2000)...))
			b.poll(0)
			if restart {
				b.restore("second")
			}
			got := slices.DeleteFunc(b.drain(), func(s int64) bool { return s >= 900 && s <= 1000 }) // Dedup drops those.
			if diff := cmp.Diff(upTo(1010, 2000), got); diff != "" || b.warnings != nil {
				t.Errorf("%s, restart %v: the warnings are %q (-want +got):\n%s", name, restart, b.warnings, diff)
			}
			b.rename(name, "renumbered")
			b.want()
		}
	}
}

func TestALogThatCameAndWentWhileTheJobWasDownIsKnownByItsName(t *testing.T) {
	for _, names := range [][2]string{{"a.log-2026-12-28", "a.log-2026-12-29"}, {"a.2.log", "a.1.log"}, {"a-2026-12-28T10-00-00.000.log", "a-2026-12-29T10-00-00.000.log"}} {
		b := newLog(t, "a.log", true)
		b.put("a.log", submits(1))
		b.drain()
		b.restore("second")
		for i, name := range names {
			b.add("a.log", submits(int64(2+i)))
			b.rename("a.log", name)
		}
		b.put("a.log", submits(4))
		if diff := cmp.Diff([]int64{2, 3, 4}, b.drain()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", names, diff)
		}
	}
}

func TestANeighbourWithANumberIsNoRotation(t *testing.T) {
	b := newLog(t, "a.log", true)
	b.put("a.log", submits(1))
	b.drain()
	b.rename("a.log", "a.log.1")
	for _, name := range []string{"a.log", "a.2.log", "a2.log", "a-2.log"} {
		b.put(name, submits(int64(len(name))))
	}
	b.want("5@1")
}

func TestRenumberedArchivesAreNotReadAgain(t *testing.T) {
	const archives = 100
	for _, tail := range []bool{false, true} {
		b := newLog(t, ".", tail)
		name := func(i int64) string { return fmt.Sprint("lsb.acct.", i) }
		for i := range int64(archives) {
			b.put(name(archives-i), submits(part(i)...))
		}
		b.drain()
		for last := int64(archives); last < archives+3; last++ {
			for i := last; i > 0; i-- {
				b.rename(name(i), name(i+1))
				if last == archives && i == 50 {
					b.poll(0)
				}
			}
			if last == archives+1 {
				b.restore("second")
			}
			b.put(name(1), submits(part(last)...))
			if diff := cmp.Diff(part(last), b.drain()); diff != "" {
				t.Errorf("tail %v (-want +got):\n%s", tail, diff)
			}
		}
		b.compress(name(70), name(70)+".gz")
		b.want()
		if got := b.checkpoint.State.Progress; got.Late > 0 || got.Tasks.Files != archives+4 || b.warnings != nil {
			t.Errorf("tail %v: %+v, with the warnings %q", tail, got, b.warnings)
		}
	}
}

func TestAnInputMayBeGoneOnceTheFolderHasAStore(t *testing.T) {
	b := newLog(t, "a.log", true)
	b.params.InMemory = true
	if Check(t.Context(), b.params) == nil {
		t.Error("a first start has no input")
	}
	testenv.WriteFile(t, b.params.Spec.Output, "_store/000000000001.events", "")
	b.must(Check(t.Context(), b.params))
	b.want()
	b.wantWarning("a.log", "waiting for it")
	b.put("a.log", submits(1))
	b.want("1@0")
}

// Each step is one that logrotate, the log's writer or the runner may take, in any order.
func TestNoOrderOfRotationsAndRestartsLosesARow(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 1))
		b := newLog(t, []string{".", "a.log"}[seed%2], true)
		b.params.Spec.Year = datatypes.Trace2011
		name := func(n int) string { return fmt.Sprintf([]string{"a.log.%d", "a.%d.log"}[seed/2%2], n) }
		b.put("a.log", header+noted(10))
		b.poll(0)
		now, rest, archives := int64(10), "", 0
		for range 80 {
			switch step := r.IntN(10); {
			case step < 4:
				text := rest + noted(upTo(now+10, now+80)...)
				cut := len(text) - r.IntN(2)*r.IntN(20)
				b.add("a.log", text[:cut])
				now, rest = now+80, text[cut:]
			case step < 6:
				b.add("a.log", rest)
				for n := archives; n > 0; n-- {
					for _, ext := range []string{"", ".gz"} {
						if b.read(name(n)+ext) != "" {
							b.rename(name(n)+ext, name(n+1)+ext)
						}
					}
				}
				if b.read(name(2)) != "" {
					b.compress(name(2), name(2)+".gz")
				}
				b.rename("a.log", name(1))
				b.put("a.log", header)
				rest, archives = "", archives+1
			case step < 7:
				b.restore("first")
			default:
				b.poll(time.Duration(r.IntN(1500)) * time.Millisecond)
			}
		}
		b.add("a.log", rest)
		if diff := cmp.Diff(upTo(10, now), slices.Compact(b.drain())); diff != "" || b.leftOut != nil {
			t.Errorf("seed %d: %d rows are left out, with the warnings %q (-want +got):\n%s", seed, len(b.leftOut), b.warnings, diff)
		}
	}
}
