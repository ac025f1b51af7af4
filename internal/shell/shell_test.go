package shell_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/shell"
)

func TestBashGetsEachArgumentBack(t *testing.T) {
	args := []string{"plain", "", "a b", "it's", "$HOME", "`id`", "*", "~", "=ls", "a\nb", "\x1b[2J'\\!", "\xff", "Zoë"}
	line := shell.Join(args...)
	out, err := exec.CommandContext(t.Context(), "bash", "-c", `printf '%s\0' `+line).Output()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(append(args, ""), strings.Split(string(out), "\x00")); diff != "" {
		t.Error(diff)
	}
	if strings.ContainsAny(line, "\n\x1b") {
		t.Errorf("%q holds a control character", line)
	}
}

func TestOrdinaryWordsStayBare(t *testing.T) {
	const line = "./jobstages follow --gap=1m --trace gs://b/a_1,b@2+50%"
	if got := shell.Join(strings.Fields(line)...); got != line {
		t.Errorf("got %s", got)
	}
}
