package runner

import (
	"os/exec"
	"strings"
	"testing"

	"example.com/jobstages/internal/testenv"
)

// A link to Beam's internals could fail to build with the version of Beam that a library's user has chosen.
func TestTheLibraryLinksToNoHiddenNames(t *testing.T) {
	const ourFiles = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	files, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", ourFiles, "..", "../../transforms/...").Output()
	testenv.Must(t, err)
	if !strings.Contains(string(files), "submit/prism.go\n") {
		t.Fatalf("the list lacks the file that starts Prism:\n%s", files)
	}
	for path := range strings.Lines(string(files)) {
		if strings.Contains(testenv.ReadFile(t, strings.TrimSpace(path)), "\n//go:linkname") {
			t.Errorf("go:linkname in %s", path)
		}
	}
}
