package main

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/jobstages/internal/testenv"
)

func TestFollowHasNoSocket(t *testing.T) {
	log := testenv.WriteFile(t, t.TempDir(), "sacct.txt", "JobID|User|Submit\n1|ada|2024-03-01T09:00:00\n2|ada|2024-03-01T09:00:01\n")
	p := program(t, "follow", "--task_input", log, "--tail", "--alert_at", "2", "--emit", "alerts", "--output", "out")
	testenv.Must(t, p.Start())
	// An alert has gone through all steps, so the worker has its connections for data and state.
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if _, alerts, _ := call(t, "collect", "--input", filepath.Join(p.Dir, "out"), "--table", "alerts"); strings.Contains(alerts, "ada") {
			break
		}
		if time.Now().After(deadline) {
			t.Fatal("no alert came")
		}
	}
	if sockets := testenv.Sockets(t, p.Process.Pid); len(sockets) > 0 {
		t.Errorf("follow has %v", sockets)
	}
	testenv.WriteFile(t, filepath.Join(p.Dir, "out"), "_stop", "")
	if status := p.status(t); status != 0 || p.files(t) != "out" {
		t.Errorf("status %d, with the files %q: %s", status, p.files(t), &p.err)
	}
}
