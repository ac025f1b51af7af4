package main

import (
	"io"
	"os"
	"strings"
	"testing"

	"example.com/jobstages/internal/testenv"
)

func TestADashIsStandardInput(t *testing.T) {
	const skipped, log = "what a shell has read\n", "1|ann|2024-03-04T09:00:00\n2|ann|2024-03-04T09:01:00\n"
	file, err := os.Open(testenv.WriteFile(t, t.TempDir(), "log", skipped+log))
	testenv.Must(t, err)
	defer file.Close()
	_, err = file.Seek(int64(len(skipped)), io.SeekStart)
	testenv.Must(t, err)

	for _, tc := range []struct {
		stdin  io.Reader
		args   string
		status int
		says   string
	}{
		{strings.NewReader(log), "run --by input", 0, "ann,'-,2\n"},
		{file, "run", 0, "ann,2\n"},
		{strings.NewReader(log + "3|ann\n"), "run", 1, "standard input, line 3: "},
		{strings.NewReader(log), "run --job_input -", 2, "can be read only once"},
		{strings.NewReader(log), "run --runner flink --environment_type PROCESS --output out", 2, "standard input cannot be an input"},
		{strings.NewReader(log), "follow --output out", 1, "it is a pipe or a device"},
	} {
		p := program(t, append(strings.Fields(tc.args), "--task_input", "-", "--header", "JobID|User|Submit")...)
		p.Stdin = tc.stdin
		if status := p.status(t); status != tc.status || !strings.Contains(p.out.String()+p.err.String(), tc.says) {
			t.Errorf("%s: status %d, with %s%s", tc.args, status, &p.out, &p.err)
		}
	}
}
