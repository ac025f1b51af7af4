package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/jobstages/internal/stream/outbox"
)

// resultTimeout is the longest wait for results.
const resultTimeout = 10 * time.Minute

// job is a running follow.
type job struct {
	*exec.Cmd
	out   outbox.Folder
	ended chan error
}

// start runs follow with further flags, and has it write to a folder in dir.
func start(ctx context.Context, command []string, dir string, flags ...string) (*job, error) {
	j := &job{out: outbox.Folder(filepath.Join(dir, "out")), ended: make(chan error, 1)}
	j.Cmd = exec.CommandContext(ctx, command[0], command[1:]...)
	j.Args = slices.Concat(j.Args, flags, []string{"--output", string(j.out), "--quiet"})
	j.Stderr = os.Stderr
	if err := j.Start(); err != nil {
		return nil, err
	}
	go func() {
		j.ended <- j.Wait()
		close(j.ended)
	}()
	return j, nil
}

// await returns the status once the input has been read, and its results are written.
func (j *job) await(ctx context.Context, read func(outbox.Status) bool) (outbox.Status, error) {
	for end := time.Now().Add(resultTimeout); time.Now().Before(end); {
		select {
		case err := <-j.ended:
			return outbox.Status{}, errors.Join(errors.New("the job ended early"), err)
		case <-time.After(20 * time.Millisecond):
		}
		if s, err := j.out.Status(ctx); err == nil && read(s) && s.Written == s.Watermark {
			return s, nil
		}
	}
	return outbox.Status{}, fmt.Errorf("the results took more than %v", resultTimeout)
}

func (j *job) stop(ctx context.Context) error {
	return errors.Join(j.out.Stop(ctx), <-j.ended)
}

func (j *job) kill() error {
	err := j.Process.Kill()
	<-j.ended
	return err
}

// proc returns a file of the running process. After its end, the figures are 0.
func (j *job) proc(name string) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", j.Process.Pid, name))
	return string(data)
}

func (j *job) megabytes(field string) int {
	kb := 0
	if m := regexp.MustCompile(field + `:\s*(\d+)`).FindStringSubmatch(j.proc("status")); m != nil {
		kb, _ = strconv.Atoi(m[1])
	}
	return kb * 1024 / 1e6
}

// cpu returns the processor time so far. Linux counts it in hundredths of a second.
func (j *job) cpu() (total time.Duration) {
	stat := j.proc("stat")
	if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) > 12 {
		for _, field := range fields[11:13] {
			ticks, _ := strconv.Atoi(field)
			total += time.Duration(ticks) * 10 * time.Millisecond
		}
	}
	return total
}
