//go:build flink || recovery

package systemtest

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"example.com/jobstages/internal/testenv"
)

// pid returns the ID of one of the processes that flink.sh started.
func (c *cluster) pid(t *testing.T, name string) int {
	t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(testenv.ReadFile(t, filepath.Join(c.state, name+".pid"))))
	testenv.Must(t, err)
	return pid
}

// workers returns the living Go workers of this cluster, with the TaskManager that started each.
func (c *cluster) workers(t *testing.T) map[int]int {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "ps", "-A", "-ww", "-o", "pid=,ppid=,args=").Output()
	testenv.Must(t, err)
	one, two := c.pid(t, "taskmanager1"), c.pid(t, "taskmanager2")
	workers := map[int]int{}
	for line := range strings.Lines(string(out)) {
		var pid, parent int
		_, err := fmt.Sscan(line, &pid, &parent)
		if err == nil && (parent == one || parent == two) && strings.Contains(line, "--provision_endpoint=") {
			workers[pid] = parent
		}
	}
	return workers
}

// kill sends SIGKILL, and waits until the process has let go of its files.
func kill(t *testing.T, pid int) {
	t.Helper()
	testenv.Must(t, syscall.Kill(pid, syscall.SIGKILL))
	await(t, "a killed process to end", func() bool {
		state, err := exec.CommandContext(t.Context(), "ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
		return err != nil || strings.HasPrefix(strings.TrimSpace(string(state)), "Z")
	})
}

func (c *cluster) killWorkers(t *testing.T) {
	t.Helper()
	workers := c.workers(t)
	if len(workers) == 0 {
		t.Fatal("the cluster has no Go worker")
	}
	for pid := range workers {
		kill(t, pid)
	}
}
