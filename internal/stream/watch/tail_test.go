package watch

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/stream/source"
)

// newLog follows one input below the folder, with no job table.
func newLog(t *testing.T, input string, tail bool) *bench {
	b := newBench(t)
	p := &b.params.Spec
	p.Trace, p.TaskInputs, p.Typed.TaskInputs = "", []string{filepath.Join(b.dir, input)}, []string{input}
	p.EndedBy, p.Stream.Tail = datatypes.AnyJob, tail
	return b
}

func (b *bench) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(b.dir, name)) // A file that is not there is empty.
	return string(data)
}

func (b *bench) add(name, text string) { b.put(name, b.read(name)+text) }

func (b *bench) rename(from, to string) {
	b.must(os.Rename(filepath.Join(b.dir, from), filepath.Join(b.dir, to)))
}

func zipped(text string) string {
	var archive bytes.Buffer
	z := gzip.NewWriter(&archive)
	_, _ = z.Write([]byte(text))
	_ = z.Close()
	return archive.String()
}

const header = "time,job_id,task_index,event_type,note\n"

func noted(seconds ...int64) string { return rowsAt("%d,1,0,0,\"a\nb\"\n", seconds) }

func TestTailReadsEachRowOnceWhereverTheFileIsCut(t *testing.T) {
	for _, whole := range []string{
		submits(1, 2, 3), header + noted(1, 2, 3), strings.ReplaceAll(header+noted(1, 2, 3), "\n", "\r\n"),
		rowsAt(`{"time":%d,"job_id":1,"task_index":0,"event_type":"submit"}`+"\n", []int64{1, 2, 3}),
	} {
		b := newLog(t, "log", true)
		b.params.Spec.Year = datatypes.Trace2011
		for i := range len(whole) + 1 {
			b.put("log", whole[:i])
			if i%7 == 0 {
				b.restore("first")
			}
			b.poll(0)
		}
		b.want("1@0", "2@1", "3@2")
		if got := b.checkpoint.State.Progress.Tasks; got.Rows != 3 || got.Files != 1 || b.warnings != nil {
			t.Errorf("%q: %+v, with the warnings %q", whole, got, b.warnings)
		}
	}
}

func TestTailNamesABadRowByItsLineInTheFile(t *testing.T) {
	b := newLog(t, "log", true)
	b.put("log", submits(1, 2))
	b.want("1@0", "2@0")
	b.restore("second")
	b.add("log", submits(3)+"x"+submits(4))
	if _, err := b.try(0); err == nil || !strings.Contains(err.Error(), "line 4") {
		t.Errorf("got %v", err)
	}
}

func TestAStopTakesALastRowWithNoLineEndButNotHalfARow(t *testing.T) {
	b := newLog(t, ".", true)
	b.put("a", strings.TrimSpace(submits(1, 2)))
	b.put("b", submits(3)+submits(4)[:12])
	b.put("c", strings.TrimSpace(submits(5)))
	b.want("1@0", "3@0")
	b.poll(lineEndTimeout)
	if got := b.checkpoint.State.Progress.Stuck; len(got) != 2 || len(b.warnings) != 2 {
		t.Errorf("stuck files %q, warnings %q", got, b.warnings)
	}
	b.warnings = nil
	b.put("_stop", "")
	b.want("2@3", "5@3")
	all := strings.Join(b.warnings, "\n")
	if len(b.warnings) != 2 || !strings.Contains(all, "b: line 2: the file ends in half a row") || !strings.Contains(all, "a: line 2 has no line end") {
		t.Errorf("warnings %q", b.warnings)
	}
}

func TestAStopFindsAQuoteThatWasNeverClosed(t *testing.T) {
	b := newLog(t, "log", true)
	b.put("log", "time,job_id,task_index,type\n1000000,1,1,submit\n2000000,1,\"2,submit\n3000000,1,3,submit\n")
	b.poll(0)
	b.put("_stop", "")
	var err error
	for i := 0; i < 5 && err == nil; i++ {
		_, err = b.try(time.Second)
	}
	if err == nil || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("got %v", err)
	}
}

func TestARotationLosesNothing(t *testing.T) {
	rotations := map[string]func(b *bench, n int){
		"rename":         func(b *bench, n int) { b.rename("in/log", fmt.Sprint("in/log.", n)) },
		"copy":           func(b *bench, n int) { b.put(fmt.Sprint("in/log-2024030", n), b.read("in/log")) },
		"pack":           func(b *bench, n int) { b.put(fmt.Sprintf("in/log.%d.gz", n), zipped(b.read("in/log"))) },
		"any other name": func(b *bench, n int) { b.rename("in/log", fmt.Sprint("in/old", n)) },
	}
	for name, rotate := range rotations {
		for _, input := range []string{"in", "in/log"} {
			for seed := range uint64(5) {
				r := rand.New(rand.NewPCG(seed, 0))
				b := newLog(t, input, true)
				b.put("in/log", "")
				var want []string
				now := int64(1)
				write := func() {
					b.add("in/log", submits(now))
					want = append(want, fmt.Sprint(now))
					now += 15
				}
				for n := range 6 {
					// Only its content can tell a file of another name, so some of that must have been seen.
					if n == 0 || name == "any other name" || r.IntN(2) == 0 {
						write()
						b.poll(0)
						b.poll(time.Second)
					}
					write()
					rotate(b, n)
					b.put("in/log", "")
					if r.IntN(2) == 0 {
						b.restore("first")
					}
				}
				b.poll(0)
				b.poll(time.Second)
				var got []string
				for _, e := range b.events {
					got = append(got, e[:strings.Index(e, "@")])
				}
				slices.Sort(want)
				slices.Sort(got)
				if name == "pack" { // An archive is read whole, and dedup drops the repeats.
					got = slices.Compact(got)
				}
				if diff := cmp.Diff(want, got); diff != "" || b.warnings != nil {
					t.Errorf("%s, in %s, seed %d: the warnings are %q (-want +got):\n%s", name, input, seed, b.warnings, diff)
				}
			}
		}
	}
}

func TestTailFollowsAWriterThatHasNotNoticedTheRotation(t *testing.T) {
	b := newLog(t, "log", true)
	b.params.Spec.Year = datatypes.Trace2011
	b.put("log.1", header+noted(99)) // from before the stream
	b.put("other", header+noted(98))
	b.put("log", header+noted(1))
	b.want("1@0")
	b.rename("log", "moved")
	b.want()
	b.restore("second")
	b.add("moved", noted(2))
	b.want("2@1")

	b.put("log", header+noted(3))
	b.want("3@2")
	b.put("log", noted(4)) // truncated, and so with no header
	b.want("4@3")
	b.restore("third")
	b.add("log", noted(5))
	b.want("5@4")
	b.put("log", strings.Repeat("\x00", len(b.read("log")))+noted(6)) // and written at the old offset
	b.want("6@5")
	b.add("log", noted(7))
	b.want("7@6")
}

func TestReadingAFileAgainCountsOnlyNewRowsAsLate(t *testing.T) {
	for _, tail := range []bool{false, true} {
		b := newLog(t, ".", tail)
		pack := map[bool]func(string) string{false: strings.Clone, true: zipped}[tail]
		old := submits(10, 60, 110, 160, 210, 260)
		for i, content := range []string{old, old + submits(270), submits(280) + old, submits(280) + old + submits(50)} {
			b.put("log", pack(content))
			b.restore("first")
			b.poll(0)
			b.poll(time.Second)
			if got := b.checkpoint.State.Progress.Late; got != int64(i/3) {
				t.Errorf("tail %v, version %d: %d rows are late", tail, i, got)
			}
		}
	}
}

func TestAFileThatKeepsChangingGetsOneWarning(t *testing.T) {
	b := newLog(t, "log", false)
	for i := range int64(20) {
		b.add("log", submits(i+1))
		b.poll(400 * time.Millisecond)
	}
	b.wantWarning("log keeps changing", "--tail")
}

func TestMaxDelayMovesAQuietLogsWatermark(t *testing.T) {
	b := newLog(t, "log", true)
	b.params.Spec.Stream.MaxDelay, b.params.Spec.Year = time.Minute, datatypes.Trace2011
	b.poll(time.Hour)
	if got := b.checkpoint.State.Progress.Watermark(); got != 0 {
		t.Errorf("with no row, the watermark is %d", got)
	}
	b.put("log", header+"2001-09-09T00:00:00Z,1,0,0,\n")
	for range 2 {
		b.poll(time.Minute)
		if got, want := b.checkpoint.State.Progress.Watermark(), b.clock.Unix()-60; got != datatypes.Micros(want*1e6) {
			t.Errorf("the watermark is %s at %v", source.When(got, true), b.clock)
		}
	}
	b.add("log", b.clock.UTC().Format(time.RFC3339)+",1,0,0,\n")
	b.poll(0)
	if len(b.events) != 2 || b.warnings != nil {
		t.Errorf("events %v, warnings %q", b.events, b.warnings)
	}

	b = newLog(t, "log", true)
	b.params.Spec.Stream.MaxDelay = time.Minute
	b.put("log", submits(1))
	if _, err := b.try(0); err == nil || !strings.Contains(err.Error(), "has no dates") {
		t.Errorf("got %v", err)
	}
}

// Savepoints hold these bytes. If this test fails, add a version; do not edit the values.
func TestMarksStoredFormat(t *testing.T) {
	const (
		first  = "\x01" + "\x02\x02\x04\x06\x08\x02\x00" + "\x00\x0c\x00\x00\x00\x00" + "\x02p\x02i\x02h\x02\x0e\x10\x12\x14\x16"
		second = "\x02" + "\x02\x02\x04\x06\x08\x02\x00" + "\x18\x1c\x00\x1e\x02d" +
			"\x00\x0c\x00\x00\x00\x00" + "\x02p\x02i\x02h\x02\x0e\x10\x12\x14\x16" + "\x00\x00\x00\x00\x00"
	)
	whole := mark{file: 1, readAt: 1, summary: summary{firstRow: 2, rows: 3, first: 4, last: 5, unsummed: true}}
	tailed := mark{file: 6, readAt: 6, position: position{path: "p", input: "i", header: "h", rotated: true, sinceNanos: 7, offset: 8, lines: 9, checksum: 10}}
	check := func(golden string) {
		if read, err := decodeMarks([]byte(golden)); err != nil || !slices.Equal(read.retired, []mark{whole}) || read.byFile[6] != tailed {
			t.Errorf("version %d is read as %+v, %v", golden[0], read, err)
		}
	}
	check(first)
	whole.readAt, whole.until, whole.unsummed, whole.sum, whole.digest, tailed.head = 13, 14, false, 15, "d", 11
	check(second)
	written := marks{byFile: map[int64]mark{}}
	written.put(whole, true)
	written.put(tailed, false)
	if string(written.encode()) != second {
		t.Errorf("written as %q", written.encoded)
	}
	sum, head, _ := checksumsAt(strings.NewReader(strings.Repeat("abc", 1000)), 2500)
	if sum != 0xdc712d7e || head != 0x7460426c || hashOf("a") != -0x509c23b379fe1374 {
		t.Errorf("the checksums are %#x and %#x, and the hash %#x", sum, head, hashOf("a"))
	}
	summed := summary{}.resume()
	summed.add(&rows.Block{Times: []datatypes.Micros{1, 3}, Jobs: []datatypes.JobID{4, 5}, Tasks: []int64{6, 7}, Types: []datatypes.EventType{0, 4}})
	if got := summed.finish(); got != (summary{firstRow: 8524938238787231665, rows: 2, first: 1, last: 3, sum: 0xec4cbcf4, digest: "\x00\x02\x02\xee\xe0\xfb\x8a\b\x04\x02\x85\xed\x95\xc6\n"}) {
		t.Errorf("the summary is %#v", got)
	}
}

func TestTailTakesASchedulersRecordAsSoonAsItIsWhole(t *testing.T) {
	for _, log := range [][]string{
		{"JobID|User|Submit|JobName\n1|ann|2024-03-01T09:00:00|a\n", "2|ann|2024-03-01T09:00:01|b\n"},
		{"JobID|JobName|User|Submit\n1|a|ann|2024-03-01T09:00:00\n", "2|b\nc|ann|2024-03-01T09:00:01\n"},
		{"; Version: 2.2\n; UnixStartTime: 1000\n1 5 0 9 1 -1 -1 -1 -1 -1 1 7 1 -1 1 -1 -1 -1\n", "2 6 0 9 1 -1 -1 -1 -1 -1 1 7 1 -1 1 -1 -1 -1\n"},
		{"03/01/2024 09:00:00;Q;1.s;queue=q\n03/01/2024 09:00:00;S;1.s;user=ann ctime=1709283600\n", "03/01/2024 09:00:00;Q;2.s;user=ann ctime=1709283601\n"},
	} {
		b := newLog(t, "log", true)
		for i, record := range log {
			for _, c := range record {
				b.add("log", string(c))
				b.poll(0)
			}
			if len(b.events) != i+1 || b.warnings != nil {
				t.Errorf("after %q: events %v, warnings %q", record, b.events, b.warnings)
			}
		}
	}
}
