package outbox

import (
	"crypto/rand"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/testenv/statetest"
	"example.com/jobstages/internal/tracker/stages"
)

var allTables = spec.Settings{EndedBy: datatypes.AnyJob, Stream: spec.Stream{Emit: spec.EmitResults | spec.EmitStages, AlertAt: "2"}}

// startWriter claims a folder for a new run. Leaving the claim is like a kill.
func startWriter(t *testing.T, p Params) (*Claim, func(...stages.Row)) {
	p.Link = link(t, rand.Text())
	c, err := p.Claim(t.Context(), runsOnFlink)
	must(t, err)
	t.Cleanup(c.Leave)
	fn, key := newWriteFn(p), statetest.NewKey()
	return c, func(rows ...stages.Row) {
		t.Helper()
		notes := []note{{}}
		for _, r := range rows {
			_, n := resultNote(r)
			notes = append(notes, n)
		}
		runBundle(t, fn, key, 0, notes...)
	}
}

func rowOf(which spec.Emit, name string, first, last datatypes.Micros, submits int64, by ...string) stages.Row {
	return stages.Row{Table: which, Job: 7, Name: name, By: by, Span: datatypes.Span{First: first, Last: last, Count: submits}}
}

func collected(t *testing.T, f Folder, which spec.Emit, format spec.Format) string {
	t.Helper()
	var b strings.Builder
	must(t, f.Collect(t.Context(), &b, which, spec.Spec{Settings: spec.Settings{Format: format}}))
	return b.String()
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAGrownStageReplacesItsRowsAndRaisesNoSecondAlert(t *testing.T) {
	p := Params{Spec: specOf(t, Folder(t.TempDir()), allTables)}
	both := func(first, last datatypes.Micros, submits int64) []stages.Row {
		return []stages.Row{rowOf(spec.EmitStages, "", first, last, submits), rowOf(spec.EmitAlerts, "", first, last, submits)}
	}
	for range 2 { // The second run reads all its input again.
		c, write := startWriter(t, p)
		write(slices.Concat(both(50, 60, 2), both(10, 20, 2))...)
		write(both(10, 60, 5)...)
		write(slices.Concat(both(50, 60, 2), both(90, 90, 2))...)
		c.Leave()
	}
	const header = "job_id,start_us,end_us,submits\n"
	same(t, []string{
		header + "7,10,20,2\n7,50,60,2\n", header + "7,90,90,2\n", // alerts
		header + "7,10,20,2\n7,50,60,2\n", header + "7,10,60,5\n", header + "7,90,90,2\n",
	}, tableTexts(t, p.folder()))
	same(t, "job_id,stage,start_us,end_us,submits\n7,1,10,60,5\n7,2,90,90,2\n", collected(t, p.folder(), spec.EmitStages, ""))
	same(t, header+"7,10,20,2\n7,50,60,2\n7,90,90,2\n", collected(t, p.folder(), spec.EmitAlerts, ""))
}

func TestAnyNameIsReadBackAsItWas(t *testing.T) {
	names := []string{"=x", "'=x", "'x", "a\r\nb", "a\nb", "a\r", `"q", `, " ", "007", "7", "null", "\uFEFF", "\x1b[2J\u009b", "\xff"}
	var rows []stages.Row
	for _, name := range names {
		rows = append(rows, rowOf(spec.EmitResults, name, 0, 0, 1, ""), rowOf(spec.EmitResults, "a", 0, 0, 1, name))
	}
	var results []string
	for _, format := range []spec.Format{spec.CSV, spec.JSONL} {
		p := Params{Spec: specOf(t, Folder(t.TempDir()), spec.Settings{By: []string{"=queue"}, Format: format})}
		var printed strings.Builder
		for range 2 {
			c, write := startWriter(t, p)
			write(rows...)
			c.Leave()
			s := c.Status(t.Context())
			must(t, c.Print(t.Context(), &printed, s))
			same(t, Sizes{"results": {Files: 1, Rows: int64(len(rows))}}, s.Tables)
		}
		if text := printed.String(); strings.Count(text, "\n") != len(rows) || !strings.Contains(text, `{"table":"results","job_id":"\u001b[2J\u009b","=queue":null,"submits":1}`) {
			t.Errorf("printed:\n%s", text)
		}
		results = append(results, collected(t, p.folder(), 0, ""))
	}
	same(t, results[0], results[1])
}

func TestNamesDecideTheFormatWhenTheyFirstShow(t *testing.T) {
	named := rowOf(spec.EmitResults, "10", 0, 0, 2)
	p := Params{Spec: specOf(t, Folder(t.TempDir()), usual)}
	c, write := startWriter(t, p)
	write()
	write(named, rowOf(spec.EmitResults, "9", 0, 0, 1))
	c.Leave()
	same(t, "job_id,submits\n10,2\n9,1\n", filesIn(t, p.folder())["results-0000000001.csv"])
	p.Spec.Format = spec.CSV
	startWriter(t, p)

	for want, format := range map[string]spec.Format{"holds results by number": "", "tuple cannot hold": spec.Tuple} {
		numbered := &tables{folder: folderWith(t, files{"results-1.txt": "(1,2)\n", "_settings.json": plainSettings}), settings: folderSettings{Format: format}}
		if err := numbered.add(t.Context(), nil, true); !isFinal(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOldStagesLeaveMemoryAndAreStillKnown(t *testing.T) {
	const perFile = maxIdleSpans / 2
	f := Folder(t.TempDir())
	settings := settingsOf(specOf(t, f, allTables))
	must(t, f.writeSettings(t.Context(), settings))
	all := &tables{folder: f, settings: settings}
	for _, file := range []int{0, 1, 2, 3, 0} {
		var rows []row
		for i := file * perFile; i < (file+1)*perFile; i++ {
			rows = append(rows, note{Job: datatypes.JobID(i), First: datatypes.Micros(i), Last: datatypes.Micros(i), Submits: 1}.row())
		}
		must(t, all.add(t.Context(), map[spec.Emit][]row{spec.EmitStages: rows}, false))
		if held := len(all.open[spec.EmitStages].spans); held > maxIdleSpans+perFile {
			t.Errorf("after file %d, memory holds %d stages", file, held)
		}
	}
	same(t, TableSize{Files: 4, Rows: 4 * perFile}, all.open[spec.EmitStages].TableSize)
}

func TestCollectNamesWhatIsWrong(t *testing.T) {
	const settings = `{"version":3,"emit":"stages"}`
	for want, content := range map[string]files{
		"not an output folder":  {},
		"has no stages":         {"_settings.json": plainSettings},
		"stages-1.csv: line 3:": {"_settings.json": settings, "stages-1.csv": "job_id,start_us,end_us,submits\n1,2,3,4\n1,2,3\n"},
		"stages-1.csv: line 2:": {"_settings.json": settings, "stages-1.csv": "job_id,start_us,end_us,submits\n1,2,x,4\n"},
	} {
		if err := folderWith(t, content).Collect(t.Context(), io.Discard, spec.EmitStages, spec.Spec{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
