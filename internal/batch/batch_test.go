package batch

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/testenv"
)

func TestFilesAreDividedAmongReaders(t *testing.T) {
	files := []store.File{{Name: "a", Size: 1}, {Name: "b", Size: 1}, {Name: "c", Size: 100 << 20}, {Name: "d", Size: 1}}
	for _, tc := range []struct {
		workers, maxFiles int
		want              string
	}{
		{0, 0, "abcd"},
		{1, 0, "a b c d"},
		{0, 3, "ab c d"},
		{2, 3, "ab " + strings.Repeat("c ", 16) + "d"},
	} {
		var got []string
		for _, group := range Divide(files, tc.workers, tc.maxFiles) {
			names := ""
			for _, f := range group.Files {
				names += f.Name
			}
			got = append(got, names)
		}
		if diff := cmp.Diff(tc.want, strings.Join(got, " ")); diff != "" {
			t.Errorf("%+v (-want +got):\n%s", tc, diff)
		}
	}
}

func TestOpenRefusesWhatWouldFailOrDoHarmLater(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.WriteFile(t, ".", "log.csv", "time,job_id,type\n1,7,submit\n")
	testenv.WriteFile(t, ".", "out.csv", "")
	testenv.Must(t, os.Symlink("out.csv", "link.csv"))
	for want, settings := range map[string]spec.Settings{
		"cannot write ./log.csv: it is one of the inputs": {Paths: spec.Paths{Output: "./log.csv"}},
		"cannot write link.csv: it is also the output":    {Paths: spec.Paths{Output: "out.csv", Rejects: "link.csv"}},
		"the folder none does not exist":                  {Paths: spec.Paths{Output: filepath.Join("none", "out.csv")}},
		"`JobWhere` needs a job table":                    {JobWhere: []string{"user=ann"}},
	} {
		settings.TaskInputs = []string{"log.csv"}
		s, err := spec.Parse(settings)
		testenv.Must(t, err)
		if _, err := Open(t.Context(), s, QueryOf(s), Launch{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
