package stages

import (
	"os/exec"
	"regexp"
	"testing"

	"example.com/jobstages/internal/testenv"
)

func TestNothingAboutFilesReportsOrStorageIsImported(t *testing.T) {
	deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	testenv.Must(t, err)
	left := regexp.MustCompile(`(?m)^(example.com/jobstages/(internal/(input|output.*|store|stream.*)|transforms/traceio)|cloud.google.com/go/storage)$`)
	if found := left.FindAllString(string(deps), -1); len(found) > 0 {
		t.Errorf("package stages depends on %v", found)
	}
}
