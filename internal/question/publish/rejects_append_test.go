package publish

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/testenv"
)

const rejectsHeader = "file,line,reason,text\n"

func badRows(lines ...int64) input.Report {
	var rejects []rows.Reject
	for _, line := range lines {
		rejects = append(rejects, rows.Reject{Line: line, Reason: "bad", Text: "a,b"})
	}
	return input.Report{Name: "log", Rejects: []input.PackedRejects{input.PackRejects(rejects)}}
}

func TestAStreamListsEachBadRowOnce(t *testing.T) {
	const want = rejectsHeader + "log,1,bad,\"a,b\"\nlog,2,bad,\"a,b\"\nlog,3,bad,\"a,b\"\n"
	for name, old := range map[string]string{"empty": "", "whole": rejectsHeader + "log,1,bad,\"a,b\"\n", "cut by a kill": rejectsHeader + "log,1,bad,\"a"} {
		dir := t.TempDir()
		path := filepath.Join(dir, "bad")
		testenv.Must(t, os.WriteFile(path, []byte(old), 0o600))
		f := NewRejectsFile(path)
		testenv.Must(t, f.Add(t.Context(), badRows(1, 2)))
		testenv.Must(t, f.Add(t.Context(), badRows(2, 3)))
		if diff := cmp.Diff(map[string]string{"bad": want}, contents(t, dir)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAStreamLeavesAFileOfAnotherKindAlone(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "notes")
	testenv.Must(t, os.WriteFile(path, []byte("mine\n"), 0o600))
	if err := NewRejectsFile(path).Add(t.Context(), badRows(1)); !strings.Contains(fmt.Sprint(err), "is not a rejects file") || contents(t, dir)["notes"] != "mine\n" {
		t.Errorf("got %v, and the files %v", err, contents(t, dir))
	}
}
