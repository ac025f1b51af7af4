package main

import (
	"math"
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestAWrongOutputFailsTheBenchmark(t *testing.T) {
	s, w := setup{runs: 1, cache: t.TempDir()}, defaults("t")[0]
	if err := os.Mkdir(s.trace(""), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := writeAtomically(s.answerPath(w), []byte("(1,2)\n(3,4)\n")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		command, output string
		right           bool
	}{
		{"run", "(3,4)\n(1,2)\n", true},
		{"run", "(1,4)\n(3,2)\n", false},
		{"run", "(1,2)\n", false},
		{"run", "(1,2)\n(3,4)\n(3,4)\n", false},
		{"run", "", false},
		{"stages", "job_id,submits,largest\n1,1,false\n1,2,true\n3,4,true\n", true},
		{"stages", "job_id,submits,largest\n1,1,true\n1,2,false\n3,4,true\n", false},
		{"sweep", "gap_us,job_id,submits\n1,1,1\n600000000,1,2\n600000000,3,4\n", true},
		{"sweep", "gap_us,job_id,submits\n1,1,2\n1,3,4\n", false},
		{"jobs", "job_id,largest\n1,2\n2,0\n3,4\n", true},
		{"jobs", "job_id,stages\n1,2\n3,4\n", false},
		{"report", "<b>1,002</b> <span>jobs</span> <small>1,000 with no SUBMIT</html>\n", true},
		{"report", "<b>12</b> <span>jobs</span> <small>0 with no SUBMIT</html>\n", false},
		{"report", "<b>2</b> <span>jobs</span> <small>0 with no SUBMIT", false},
		{"report", "<b>2</b></html>\n", false},
	} {
		_, err := s.measure(program{name: "printf", check: s.checkOf(c.command, w), commands: func(output *os.File) []*exec.Cmd {
			cmd := exec.Command("printf", "%s", c.output)
			cmd.Stdout = output
			return []*exec.Cmd{cmd}
		}})
		if (err == nil) != c.right {
			t.Errorf("%s with %q: got error %v, want it taken: %v", c.command, c.output, err, c.right)
		}
	}
}

func TestSerialShare(t *testing.T) {
	// One second alone, and then two seconds on each of four cores.
	s := result{times: []time.Duration{4 * time.Second}, stolen: []time.Duration{4 * time.Second}, cpu: []time.Duration{9 * time.Second}}
	if got := s.serialShare(4); math.Abs(got-1.0/9) > 1e-9 {
		t.Errorf("got %v, want a ninth", got)
	}
}
