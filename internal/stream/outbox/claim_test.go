package outbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/testenv/statetest"
)

// These are the stored settings of the first two versions.
const (
	plainSettings  = "{\n  \"version\": 1,\n  \"gap\": \"10m0s\",\n  \"ended_by\": \"finish\"\n}\n"
	layoutSettings = "{\n  \"version\": 2,\n  \"gap\": \"10m0s\",\n  \"ended_by\": \"finish\",\n  \"layout\": {\n    \"TimeUnit\": \"ms\"\n  }\n}\n"
)

var inMillis = spec.Settings{Layout: datatypes.Layout{TimeUnit: "ms"}}

type files = map[string]string

func folderWith(t *testing.T, all ...files) Folder {
	f := Folder(t.TempDir())
	for _, some := range all {
		for name, content := range some {
			must(t, os.WriteFile(f.path(name), []byte(content), 0o666))
		}
	}
	return f
}

func filesIn(t *testing.T, f Folder) files {
	entries, err := os.ReadDir(string(f))
	must(t, err)
	all := files{}
	for _, entry := range entries {
		data, err := os.ReadFile(f.path(entry.Name()))
		must(t, err)
		all[entry.Name()] = string(data)
	}
	return all
}

// refused checks that a claim fails with a reason, and changes nothing.
func refused(t *testing.T, f Folder, settings spec.Settings, want string) {
	t.Helper()
	before := filesIn(t, f)
	if _, err := paramsOf(t, f, "refused", settings).Claim(t.Context(), runsOnFlink); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
	if diff := cmp.Diff(before, filesIn(t, f)); diff != "" {
		t.Errorf("a refused start changed the folder:\n%s", diff)
	}
}

func TestClaimRefusesOtherResults(t *testing.T) {
	used := files{"results-1.txt": "(1,2)\n", "_settings.json": plainSettings, "_stop": "", ".results-2.txt123": ""}
	refused(t, folderWith(t, used), spec.Settings{Gap: time.Minute}, "written with `Gap` 10m0s")
	refused(t, folderWith(t, used), spec.Settings{EndedBy: datatypes.EndedByKill}, "`EndedBy` finish, not kill")
	refused(t, folderWith(t, used), inMillis, "with no `TimeUnit`, not with ms")
	refused(t, folderWith(t, used, files{"_settings.json": layoutSettings}), usual, "`TimeUnit` ms, not")
	refused(t, folderWith(t, used, files{"_settings.json": `{"version":4}`}), usual, "version 4")
	refused(t, folderWith(t, used, files{"_settings.json": "{"}), usual, "_settings.json is damaged")
	refused(t, folderWith(t, used, files{"notes.txt": "(1,2)\nhello\n"}), usual, "notes.txt: line 2")
	for want, other := range map[string]spec.Settings{
		"`Format` tuple, not jsonl":     {Format: "jsonl"},
		"no `Where`, not with 'cpus>1'": {Where: []string{"cpus>1"}},
	} {
		refused(t, folderWith(t, used), other, want)
	}
	refused(t, folderWith(t, files{"alerts-1.csv": ""}), usual, "no _settings.json")
	refused(t, folderWith(t, files{"result.txt": "(1,2)\n"}), usual, "no _settings.json")
}

// A restore compares these texts with those that an earlier release wrote.
func TestStoredFormatOfTheStatesSettings(t *testing.T) {
	same(t, Flags{"gap": "10m0s", "ended_by": "finish", "dedup_range": "24h0m0s"},
		StateFlags(specOf(t, "out", spec.Settings{Format: spec.CSV, Layout: datatypes.Layout{TimeUnit: "us", TimeZone: "UTC"}})))
	settings := allTables
	settings.Gap, settings.Where, settings.JobWhere, settings.By = time.Hour, []string{"z=1", "a>2"}, []string{"j=x"}, []string{"q", "p"}
	settings.Layout = datatypes.Layout{
		TaskColumns: "time=at", JobColumns: "time=t", EventTypes: "*=other", TimeUnit: "s", TimeZone: "Europe/Oslo", TimeFormat: "%d/%m/%Y %H:%M",
	}
	same(t, Flags{
		"gap": "1h0m0s", "ended_by": "any", "dedup_range": "24h0m0s", "emit": "results,stages,alerts", "alert_at": "2",
		"where": "'a>2' z=1", "job_where": "j=x", "by": "q p", "task_columns": "time=at", "job_columns": "time=t", "event_types": "*=other",
		"time_unit": "s", "time_zone": "Europe/Oslo", "time_format": "%d/%m/%Y %H:%M",
	}, StateFlags(specOf(t, "out", settings)))
}

func TestClaimReadiesAFolder(t *testing.T) {
	for stored, settings := range map[string]spec.Settings{plainSettings: usual, layoutSettings: inMillis} {
		kept := files{"_settings.json": stored, ".results-of-mine": "", "results-1.txt": "(1,2)\n"}
		left := files{"_stop": "", ".results-0000000002.txt1234567890123456": "(", "._status.json1234567890123456": ""}
		// The settings of a folder with no row are replaced.
		for f, version := range map[Folder]string{folderWith(t, kept, left): "$0", folderWith(t, files{"_settings.json": "other", ".results-of-mine": ""}): `"version": 3`} {
			kept["_settings.json"] = regexp.MustCompile(`"version": \d`).ReplaceAllString(stored, version)
			c, err := paramsOf(t, f, "run", settings).Claim(t.Context(), runsOnFlink)
			must(t, err)
			if _, err := os.Stat(f.StopFile()); err == nil {
				t.Error("an old request to stop was left")
			}
			must(t, os.WriteFile(f.path("results-1.txt"), []byte("(1,2)\n"), 0o666))
			c.End(t.Context(), Finished, nil)
			link(t, "run").Close()
			if diff := cmp.Diff(kept, filesIn(t, f)); diff != "" {
				t.Error(diff)
			}
		}
	}
}

func TestAFolderHasOneJobUntilThatIsKilled(t *testing.T) {
	f := Folder(t.TempDir())
	first := claim(t, f, "first")
	must(t, f.Stop(t.Context()))
	refused(t, f, inMillis, fmt.Sprint("process ", os.Getpid()))
	first.Leave()
	second := claim(t, f, "second")

	first.End(t.Context(), Finished, nil)
	if err := first.Stop(t.Context()); err == nil || f.checkOwner(t.Context(), second.owner.Run) != nil {
		t.Errorf("the first job can still change the folder: %v", err)
	}
}

func TestOfTwoJobsThatFindAFolderVacantTheSecondIsRefused(t *testing.T) {
	f := Folder(t.TempDir())
	for range 2 { // The second is an upload that is tried again.
		must(t, f.setOwner(t.Context(), newOwner("first"), true))
	}
	if err := f.setOwner(t.Context(), newOwner("second"), true); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("the second job got %v", err)
	}
	must(t, f.checkOwner(t.Context(), "first"))
}

// runsOnFlink is a cluster at "flink:8081" that runs the job "abc".
func runsOnFlink(_ context.Context, master, job string) (bool, error) {
	return master == "flink:8081" && job == "abc", nil
}

func TestADetachedJobKeepsItsFolderWhileFlinkRunsIt(t *testing.T) {
	detach := func(job string) Folder {
		f := Folder(t.TempDir())
		c := claim(t, f, job)
		must(t, c.SetFlinkJob(t.Context(), job, "flink:8081"))
		c.End(t.Context(), Running, nil)
		return f
	}
	refused(t, detach("abc"), usual, "abc on Flink")
	claim(t, detach("ended"), "next")
}

func TestAJobOnAnotherMachineIsKnownByItsStatus(t *testing.T) {
	f := Folder(t.TempDir())
	must(t, writeJSON(t.Context(), f.ownerFile(), owner{Run: "far", Host: "elsewhere", PID: 7}))
	beat := func(at time.Time) error {
		return writeJSON(t.Context(), f.statusFile(), Status{Updated: at, Totals: Totals{Run: "far"}})
	}
	must(t, beat(time.Now()))
	refusal := make(chan error)
	go func() {
		_, err := paramsOf(t, f, "near", usual).Claim(t.Context(), runsOnFlink)
		refusal <- err
	}()
	for waiting := true; waiting; {
		select {
		case err := <-refusal:
			waiting = false
			if err == nil || !strings.Contains(err.Error(), "process 7 on elsewhere") {
				t.Fatalf("got %v", err)
			}
		case <-time.After(100 * time.Millisecond):
			must(t, beat(time.Now()))
		}
	}
	must(t, beat(time.Now().Add(-deadAfter)))
	claim(t, f, "near")
}

func TestTheWriterNoticesThatItsFolderIsGone(t *testing.T) {
	for name, spoil := range map[string]func(dir string) error{
		"removed": os.RemoveAll,
		"emptied": func(dir string) error { return os.Remove(filepath.Join(dir, "_job.json")) },
		"copied": func(dir string) error {
			return errors.Join(os.Rename(dir, dir+".old"), os.CopyFS(dir, os.DirFS(dir+".old")))
		},
		"taken over": func(dir string) error { return writeJSON(t.Context(), Folder(dir).ownerFile(), owner{Run: "other"}) },
	} {
		f := claimed(t)
		fn, key := newWriteFn(Params{Spec: specOf(t, f, usual), Link: link(t, "run"), Restarts: true}), statetest.NewKey()
		runBundle(t, fn, key, 0, line(1, 1))
		fn.shared.statusFile.flush()
		must(t, spoil(string(f)))
		fn.StartBundle()
		must(t, fn.ProcessElement(0, key, key, writerKey, line(2, 1)))
		err := fn.FinishBundle(t.Context())
		if cause := fn.Params.Link.Cause(t.Context()); err == nil || !strings.Contains(fmt.Sprint(cause), "replaced") {
			t.Errorf("%s: got %v", name, err)
		}
		if _, err := os.Stat(f.path("results-0000000002.txt")); err == nil {
			t.Errorf("%s: the writer went on", name)
		}
		fn.Params.Link.Close()
	}
}
