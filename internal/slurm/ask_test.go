package slurm

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/spill"
	"example.com/jobstages/internal/testenv"
)

// standIns puts scripts on the path in place of Slurm's commands, and returns the file that lists their calls.
func standIns(t *testing.T, scripts map[string]string) (calls string) {
	dir := t.TempDir()
	calls = filepath.Join(dir, "calls")
	for name, script := range scripts {
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\necho \"$*\" >>"+calls+"\n"+script), 0o777))
	}
	t.Setenv("PATH", dir)
	return calls
}

func TestAskGoesByDaysAndGivesEachNewRowOnce(t *testing.T) {
	t.Setenv("SQUEUE_USERS", "ann")
	calls := standIns(t, map[string]string{
		"squeue": `echo "9|bob$SQUEUE_USERS|1000200000|PENDING|$TZ $SLURM_TIME_FORMAT"`,
		"sacct":  `printf '1|ann|999999999|RUNNING|\n2|ann|999999999|RESIZING|\n3|ann|1000000000|RUNNING|\n'`,
	})
	var a Asker
	var rows strings.Builder
	since := time.Unix(1e9, 0)
	testenv.Must(t, a.Ask(t.Context(), &rows, since, since.Add(60*time.Hour)))
	if diff := cmp.Diff("2|ann|999999999|RESIZING|\n3|ann|1000000000|RUNNING|\n9|bob|1000200000|PENDING|UTC0 %s\n", rows.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	for window, n := range map[string]int{
		"--starttime=2001-09-09T01:46:40 --endtime=2001-09-10T01:46:40": 2, "--starttime=2001-09-11T01:46:40 --endtime=2001-09-11T13:46:41": 2, "--starttime": 6,
	} {
		if got := strings.Count(testenv.ReadFile(t, calls), window); got != n {
			t.Errorf("%d calls have %s, want %d", got, window, n)
		}
	}
}

func TestAFailureHasSlurmsWords(t *testing.T) {
	standIns(t, map[string]string{"squeue": "", "sacct": "echo 'sacct: error: Problem talking\nto the database' >&2; exit 1"})
	err := new(Asker).Ask(t.Context(), &strings.Builder{}, time.Now(), time.Now().Add(time.Hour))
	if err == nil || err.Error() != "sacct failed: sacct: error: Problem talking to the database" {
		t.Errorf("got %v", err)
	}
}

func TestHalfARowIsCutOffBeforeMoreAreAdded(t *testing.T) {
	for before, want := range map[string]string{"": Header + "2|bob\n", "Job": Header + "2|bob\n", Header + "1|an": Header + "2|bob\n", Header + "1|ann\n": Header + "1|ann\n2|bob\n"} {
		var rows spill.Buffer
		_, err := rows.Write([]byte("2|bob\n"))
		testenv.Must(t, err)
		file := testenv.WriteFile(t, t.TempDir(), "day", before)
		testenv.Must(t, appendRows(file, &rows))
		if got := testenv.ReadFile(t, file); got != want {
			t.Errorf("after %q the file has %q", before, got)
		}
	}
}
