package input_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

// growingLogs have a header, and then a row for each time.
var growingLogs = []struct{ name, columns, header, row string }{
	{"the trace", "", "", "%d,,1,7,,0,ann,0,2,,,,\n"},
	{"JSON Lines", "", "", `{"time":%d,"type":0,"collection_id":2}` + "\n"},
	{"comments", "", strings.Repeat("# note\n", 300) + inputtest.ShortTitles, "%d,1,2,0\r\n"},
	{"line ends", "", "note," + inputtest.ShortTitles, "\"a\n,7,7,7,0\n\"\"b\",%d,1,2,0\n"},
	{"a cell that starts like an empty row", "", "note," + inputtest.ShortTitles, "\",\n,7,7,7,0\n,\",%d,1,2,0\n"},
	{"no header", "time=2,job=3,type=none", "", "\",\n,7,7\n8;9;9\n\",%d,1\n"},
	{"another format in a cell", "time=2,job=3,type=none", "", "\"a\n{\"\"time\"\":1}\nJobID|User|Submit\n\",%d,1\n"},
	{"a quote inside a cell", "type=none", "time,job,note\n", "2024-03-04T09:00:%02d,1,say \"5\n"},
}

// checkTail has a file of so many lines, and a bad one, grow by the given steps. The tail must give what a
// reading of the whole file does.
func checkTail(t *testing.T, lines int, step func() int) {
	t.Helper()
	for _, log := range growingLogs {
		content := log.header
		for i := range lines {
			content += fmt.Sprintf(log.row, i)
			if i == lines/2 {
				content += "bad\n"
			}
		}
		content = strings.TrimSuffix(content, "\n")
		request := inputtest.Request{KeepGoing: true, Layout: datatypes.Layout{TaskColumns: log.columns, TimeUnit: "us"}}
		want, wantReport, err := inputtest.ReadInOrder(t, content, request)
		if err != nil || len(want) != lines {
			t.Fatalf("%s: the whole file has %d rows, and the error %v", log.name, len(want), err)
		}

		var got []inputtest.Row
		var rejects []rows.Reject
		var tail *input.Tail
		var at input.Position
		sink := func(b *rows.Block) { got = append(got, inputtest.Rows(b)...) }
		for size := max(0, len(log.header)-50); size < len(content); {
			size = min(size+step(), len(content))
			if tail == nil {
				tail, err = input.NewTail(t.Context(), store.File{}, request.Options(t), []byte(content[:size]))
				if err != nil {
					t.Fatalf("%s, after %d bytes: %v", log.name, size, err)
				}
				if tail == nil {
					continue
				}
				at = tail.Position
			}
			end, report, err := tail.Read(t.Context(), strings.NewReader(content[at.Offset:size]), at.Line, size == len(content), sink)
			testenv.Must(t, err)
			at = input.Position{Offset: at.Offset + end.Offset, Line: end.Line}
			rejects = append(rejects, inputtest.Rejects(t, report)...)
		}
		if diff := cmp.Diff(want, got) + cmp.Diff(inputtest.Rejects(t, wantReport), rejects); diff != "" || at.Offset != int64(len(content)) {
			t.Errorf("%s: at %v, (-want +got):\n%s", log.name, at, diff)
		}
	}
}

func TestATailGivesTheRowsOfTheWholeFile(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 8))
		checkTail(t, 8, func() int { return 1 + random.IntN(40) })
		if t.Failed() {
			t.Fatalf("with the seed %d", seed)
		}
	}
}

func TestATailMayFirstSeeAFileAtAnyByte(t *testing.T) {
	checkTail(t, 4, func() int { return 1 })
}

func TestATailWaitsForTheQuoteThatClosesItsFirstRow(t *testing.T) {
	const header = "note," + inputtest.ShortTitles
	const start, rest = header + "\",\n,7,7,7,0\n", ",\",5,1,2,0\n"
	o := inputtest.Request{}.Options(t)
	if tail, err := input.NewTail(t.Context(), store.File{}, o, []byte(start)); tail != nil || err != nil {
		t.Errorf("inside the cell: got %+v, %v", tail, err)
	}
	tail, err := input.NewTail(t.Context(), store.File{}, o, []byte(start+rest))
	if want := (input.Position{Offset: int64(len(header)), Line: 2}); err != nil || tail == nil || tail.Position != want {
		t.Errorf("after the row: got %+v, %v; want a tail at %v", tail, err, want)
	}
}

func TestOnlyPlainLinesHaveATail(t *testing.T) {
	for _, head := range []string{
		inputtest.Gzip(inputtest.Both)[:20], "PAR1\x15\n", "\xff\xfe1\x00\n\x00", `{"jobs": [{"job_id":1},{"job`,
		"[\n" + inputtest.Object, "[" + inputtest.Object + ",\n", "[" + inputtest.Object + "]\n",
	} {
		if _, err := input.NewTail(t.Context(), store.File{}, inputtest.Request{}.Options(t), []byte(head)); !errors.Is(err, input.ErrNoTail) {
			t.Errorf("%q: got %v", head, err)
		}
	}
}
