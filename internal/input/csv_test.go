package input

import (
	"bytes"
	stdcsv "encoding/csv"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	gocmp "github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

// hardPieces are what could be taken for the end of a cell or a row, or for another row or format.
var hardPieces = []string{
	"a", "b", "7", " ", ",", ";", "\t", "|", "\n", "\r\n", "\r", `"`, `""`, `\`, `\"`, "\uFEFF", "é", "#", "NA", "--", "{", "\x1a", "sep=",
	"\n5,x,submit,8\n", "\ntime,job_name,type,note\n", "\n{\"time\":1}\n", "\n; Version: 2\n",
	"\nJobID|User|Submit\n", " JobID Submit User ", "\n03/04/2024 09:00:00;E;1.srv;user=a ctime=5\n", `"JOB_FINISH" "10.1" 5 `, "[{", "<html>",
}

// plainStart matches a cell that may start a file. A byte order mark or a signature there is no part of a cell.
var plainStart = regexp.MustCompile(`^(\s*[an#;,|]|$)`)

// checkCSV has encoding/csv write the names and notes as a log, and fails unless each is read as it was written.
func checkCSV(t *testing.T, random *rand.Rand, names, notes []string) {
	t.Helper()
	var file bytes.Buffer
	w := stdcsv.NewWriter(&file)
	w.Comma = rune(",,,;\t|"[random.IntN(6)])
	order, dated, lineEnd := random.Perm(4), random.IntN(2) == 0, []string{"\n", "\r\n"}[random.IntN(2)]
	write := func(cells ...string) {
		testenv.Must(t, w.WriteAll([][]string{{cells[order[0]], cells[order[1]], cells[order[2]], cells[order[3]]}}))
		// With UseCRLF, the writer would also change the cells.
		file.Truncate(file.Len() - 1)
		file.WriteString(lineEnd)
	}
	o := request{KeepGoing: random.IntN(2) == 0, Columns: []Column{{Name: "note"}}}
	position := func(column int) int { return 1 + slices.Index(order, column) }
	if random.IntN(3) == 0 && plainStart.MatchString(names[0]) && plainStart.MatchString(notes[0]) {
		o.Layout.TaskColumns = fmt.Sprintf("time=%d,job_name=%d,type=%d", position(0), position(1), position(2))
		o.Columns[0].Name = strconv.Itoa(position(3))
	} else {
		write("time", "job_name", "type", "note")
	}
	var want [][2]string
	for i, name := range names {
		at := strconv.Itoa(i)
		if dated {
			at = time.Unix(1e9+int64(i), 0).UTC().Format(time.RFC3339)
		}
		write(at, name, "submit", notes[i])
		want = append(want, [2]string{name, notes[i]})
	}

	peer := stdcsv.NewReader(bytes.NewReader(file.Bytes()))
	peer.Comma = w.Comma
	if records, err := peer.ReadAll(); err != nil || len(records) < len(want) {
		t.Fatalf("encoding/csv reads %d records of %d: %v", len(records), len(want), err)
	}
	var got [][2]string
	worker := newTestWorker(t, o, func(b Batch) {
		for _, r := range b.Rows {
			got = append(got, [2]string{b.Name(r.Job), string(b.Values(r)[0].Text)})
		}
	})
	worker.unpacker = spareUnpacker
	report, err := worker.readStream(0, store.File{Name: "f"}, bytes.NewReader(file.Bytes()))
	spareUnpacker = worker.unpacker
	if err != nil || len(report.Rejects) > 0 || !slices.Equal(want, got) {
		t.Errorf("%.300q\ngives %v, %v, (-want +got):\n%.500s", file.String(), err, rejectsOf(t, report), gocmp.Diff(want, got))
	}
}

func TestValidCSVIsReadAsItWasWritten(t *testing.T) {
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 20))
		count, longest := 1+random.IntN(8), 6
		switch seed % 100 {
		case 0:
			count = 20_000 // These cross the ends of chunks.
		case 1:
			longest = 40_000
		}
		some := func(most int) string {
			var b strings.Builder
			for range random.IntN(most) {
				b.WriteString(hardPieces[random.IntN(len(hardPieces))])
			}
			return b.String()
		}
		var names, notes []string
		for range count {
			names, notes = append(names, some(3)+"n"+some(3)), append(notes, some(longest))
		}
		checkCSV(t, random, names, notes)
	}
}

// FuzzCSV checks that whatever a cell holds, it is read as encoding/csv wrote it.
func FuzzCSV(f *testing.F) {
	for i, piece := range hardPieces {
		f.Add(piece+"n", piece, hardPieces[(i*7)%len(hardPieces)]+piece, uint64(i))
	}
	f.Fuzz(func(t *testing.T, name, note, other string, seed uint64) {
		if strings.TrimSpace(name) == "" || !utf8.ValidString(name+" "+note+" "+other) || len(name+note+other) > 1<<16 {
			return
		}
		random := rand.New(rand.NewPCG(seed, 0))
		names, notes := []string{name, other + "n", "n" + note}, []string{note, other, name}
		count := 1 + random.IntN(3)
		if seed%64 == 63 {
			count = text.ChunkBytes / (len(name+note+other) + 30) * 2
			names, notes = slices.Repeat(names, count), slices.Repeat(notes, count)
		}
		checkCSV(t, random, names[:count], notes[:count])
	})
}

func TestStrayQuotesOnEveryLineAreLookedAtOnce(t *testing.T) {
	data := []byte(strings.Repeat("a\",\"b\n", 100))
	// Being certain shows that it did not read on to the end.
	if length, certain := text.RowLength(data, ',', 13); length != len("a\",\"b\n") || !certain {
		t.Errorf("got %d, %v", length, certain)
	}
}

func TestARecordOfTheWrongWidthIsRejectedWhole(t *testing.T) {
	found, report, err := read(t, "f", short+"1,1,0,0\n2,1,0,0,\"a\n3,1,0,0\nb\"\n", request{KeepGoing: true})
	if err != nil || len(found) != 1 || report.RejectCount() != 1 {
		t.Errorf("got %v, %v, %v", found, rejectsOf(t, report), err)
	}
}

func TestDateTimesOfOneDayAreReadAsEachAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	layout := datatypes.Layout{TaskColumns: "type=none", TimeZone: "Europe/Paris"}
	content, day, zone := "time,job\n", "2024-03-04T", ""
	someZone := func() string { return pick("", "", "Z", "+01:00", "-05", " +0530", " PM", " UTC", "0") }
	var want []string
	for i := range 20_000 {
		if random.IntN(100) == 0 {
			day, zone = pick("2024-03-04T", "2024-10-27 ", "2024-03-31 ", "2024-03-04 ", "2024-02-30 "), someZone()
		}
		at := day + pick("00:00", "02:30", "09:31", "23:59", "24:00", "09:60", "9:30") + pick(":00", ":07", ":59", ":60", ":7", "") +
			pick("", "", ".5", ",5", ".123456", ".1234567", ".123456000", ".1234560000", ".12345x", ".") + pick(zone, zone, zone, someZone())
		if i == 0 {
			at = "2024-03-04T09:30"
		}
		content += `"` + at + `",1` + "\n"
		if micros, err := spec.ParseInstant(at, layout); err == nil {
			want = append(want, fmt.Sprint(int64(micros)))
		}
	}
	if diff := gocmp.Diff(want, readValues(t, content, request{Layout: layout, KeepGoing: true})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
