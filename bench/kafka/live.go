package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Each tick publishes one job: its SUBMITs and its FINISH, at a trace time one step after the job before.
const (
	tick          = 100 * time.Millisecond
	submitsPerJob = 99
	step          = 4 * time.Second
	// dueAfter is the number of ticks after which the watermark is more than the gap past a job.
	gap      = time.Minute
	dueAfter = int(gap/step) + 1
)

func (b *bench) live(ctx context.Context, duration string) error {
	length, err := time.ParseDuration(duration)
	if err != nil {
		return err
	}
	job := b.job(ctx, "--gap", gap.String())
	if err := job.Start(); err != nil {
		return err
	}
	var published []time.Time // by job
	ticks := time.NewTicker(tick)
	for number := range int(length/tick) + dueAfter {
		<-ticks.C
		published = append(published, time.Now())
		at := time.Duration(number+1) * step
		for task := range submitsPerJob {
			b.send(ctx, 0, fmt.Appendf(nil, "%d,,%d,%d,,0,u,0,0,,,,", at.Microseconds(), number, task))
		}
		b.send(ctx, 1, fmt.Appendf(nil, "%d,,%d,4,u,0,n,l", at.Microseconds(), number))
	}
	time.Sleep(10 * time.Second) // A result that only the stop brings out shows as at least this late.
	if err := errors.Join(b.flush(ctx), b.out.Stop(ctx), job.Wait()); err != nil {
		return err
	}
	written, err := b.resultTimes()
	if err != nil {
		return err
	}
	var delays []float64
	for number, due := range published[dueAfter:] {
		if written[number].IsZero() {
			return fmt.Errorf("job %d has no result of %d", number, submitsPerJob)
		}
		delays = append(delays, written[number].Sub(due).Seconds())
	}
	slices.Sort(delays)
	if len(delays) == 0 {
		return fmt.Errorf("%v is too short for a result", length)
	}
	fmt.Println("records,results,median_delay_s,worst_delay_s")
	fmt.Printf("%d,%d,%.2f,%.2f\n", b.sent, len(delays), delays[len(delays)/2], delays[len(delays)-1])
	return nil
}

// resultTimes returns when each job's right count was written.
func (b *bench) resultTimes() (map[int]time.Time, error) {
	files, err := filepath.Glob(filepath.Join(string(b.out), "results-*.txt"))
	written := map[int]time.Time{}
	for _, file := range files {
		info, statErr := os.Stat(file)
		text, readErr := os.ReadFile(file)
		if err := errors.Join(statErr, readErr); err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(text)) {
			var number, count int
			if _, err := fmt.Sscanf(line, "(%d,%d)", &number, &count); err == nil && count == submitsPerJob {
				written[number] = info.ModTime()
			}
		}
	}
	return written, err
}
