package main

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// measureBacklog times a run over a whole trace that is there from the start, up to the end of the
// final flush, and compares its results with the batch job's.
func measureBacklog(ctx context.Context, trace, dir string, command []string) error {
	began := time.Now()
	j, err := start(ctx, command, trace, dir, "--stop_when_idle", "1ms")
	if err != nil {
		return err
	}
	if err := <-j.ended; err != nil {
		return err
	}
	took := time.Since(began).Seconds()
	s, err := j.out.Status(ctx)
	if err != nil {
		return err
	}

	got, err := largest(j.out.ResultsPattern())
	if err != nil {
		return err
	}
	want, err := exec.CommandContext(ctx, command[0], "run", "--trace", trace, "--dedup", "--quiet").Output()
	if err != nil {
		return fmt.Errorf("the batch job: %w", err)
	}
	if !bytes.Equal(got, want) {
		return fmt.Errorf("the results differ from the batch job's; %d rows were late, and %d jobs forgotten", s.Late, s.Forgotten)
	}
	rows, usage := s.Tasks.Rows+s.Jobs.Rows, j.ProcessState
	fmt.Println("rows,results,seconds,cpu_s,rows_per_s,peak_mb")
	fmt.Printf("%d,%d,%.1f,%.1f,%.0f,%d\n", rows, s.Results, took, (usage.UserTime() + usage.SystemTime()).Seconds(),
		float64(rows)/took, usage.SysUsage().(*syscall.Rusage).Maxrss*1024/1e6)
	return nil
}

// largest returns each job's largest count in the files, as the batch job writes them.
func largest(pattern string) (lines []byte, err error) {
	files, err := filepath.Glob(pattern)
	if err != nil {
		return nil, err
	}
	counts := map[int64]int64{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(data)) {
			var job, count int64
			if _, err := fmt.Sscanf(line, "(%d,%d)\n", &job, &count); err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			counts[job] = max(counts[job], count)
		}
	}
	for _, job := range slices.Sorted(maps.Keys(counts)) {
		lines = fmt.Appendf(lines, "(%d,%d)\n", job, counts[job])
	}
	return lines, nil
}
