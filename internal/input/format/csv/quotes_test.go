package csv_test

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
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/inputtest"
	"example.com/jobstages/internal/input/text"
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
	o := inputtest.Request{KeepGoing: random.IntN(2) == 0, Columns: []columns.Column{{Name: "note"}}}
	position := func(column int) int { return 1 + slices.Index(order, column) }
	if random.IntN(3) == 0 && plainStart.MatchString(names[0]) && plainStart.MatchString(notes[0]) {
		o.Layout.TaskColumns = fmt.Sprintf("time=%d,job_name=%d,type=%d", position(0), position(1), position(2))
		o.Columns[0].Name = strconv.Itoa(position(3))
	} else {
		write("time", "job_name", "type", "note")
	}
	// The writer does not quote a cell for the spaces at its end, which are then no part of it.
	asRead := func(cell string) string {
		if strings.ContainsAny(cell, "\"\r\n"+string(w.Comma)) || cell != strings.TrimLeftFunc(cell, unicode.IsSpace) {
			return cell
		}
		return strings.TrimSpace(cell)
	}
	var want [][2]string
	for i, name := range names {
		at := strconv.Itoa(1e15 + i)
		if dated {
			at = time.Unix(1e9+int64(i), 0).UTC().Format(time.RFC3339)
		}
		write(at, name, "submit", notes[i])
		want = append(want, [2]string{asRead(name), asRead(notes[i])})
	}

	peer := stdcsv.NewReader(bytes.NewReader(file.Bytes()))
	peer.Comma = w.Comma
	if records, err := peer.ReadAll(); err != nil || len(records) < len(want) {
		t.Fatalf("encoding/csv reads %d records of %d: %v", len(records), len(want), err)
	}
	rows, report, err := inputtest.ReadInOrder(t, file.String(), o)
	var got [][2]string
	for _, r := range rows {
		got = append(got, [2]string{report.Names[r.Job], r.Values[0]})
	}
	if err != nil || len(report.Rejects) > 0 || !slices.Equal(want, got) {
		t.Errorf("%.300q\ngives %v, %v, (-want +got):\n%.500s", file.String(), err, inputtest.Rejects(t, report), cmp.Diff(want, got))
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

func TestARecordOfTheWrongWidthIsRejectedWhole(t *testing.T) {
	found, report, err := inputtest.Read(t, "f", inputtest.ShortTitles+"1,1,0,0\n2,1,0,0,\"a\n3,1,0,0\nb\"\n", inputtest.Request{KeepGoing: true})
	if err != nil || len(found) != 1 || report.RejectCount() != 1 {
		t.Errorf("got %v, %v, %v", found, inputtest.Rejects(t, report), err)
	}
}

func TestAStrayQuoteSpoilsOneRow(t *testing.T) {
	stray, quoted := strings.Replace(inputtest.RowA, "ann", `"ann`, 1), strings.Replace(inputtest.RowB, "bob", `"bob"`, 1)
	for _, between := range []int{1, 2 * text.MaxRowBytes / len(inputtest.RowA)} {
		found, report, err := inputtest.Read(t, "f", inputtest.RowA+stray+strings.Repeat(inputtest.RowA, between)+quoted, inputtest.Request{KeepGoing: true})
		if err != nil || len(found) != between+2 || report.RejectCount() != 1 {
			t.Errorf("%d rows, error %v, rejects %v", len(found), err, inputtest.Rejects(t, report))
		}
	}
	// Here the quote closes, so the lines between are no rows.
	_, _, err := inputtest.Read(t, "f", inputtest.RowA+stray+strings.Repeat(inputtest.RowA, 2*text.MaxRowBytes/len(inputtest.RowA))+`bob",0,2,,,,`, inputtest.Request{KeepGoing: true})
	if !strings.Contains(fmt.Sprint(err), "longer than the limit") {
		t.Errorf("got %v", err)
	}
}
