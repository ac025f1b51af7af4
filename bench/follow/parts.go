// Follow measures jobstages follow. It delivers a trace's parts one at a time, each once the results
// of the one before are all written, and prints a row of CSV for each. It runs on Linux.
//
//	go run ./bench/follow TRACE bin/jobstages follow --dedup_range 6h --settle 0s
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"example.com/jobstages/internal/stream/outbox"
)

// patience is the longest wait for a part's results.
const patience = 2 * time.Minute

var tables = []string{"task_events", "job_events"}

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: follow TRACE JOBSTAGES follow [FLAGS]")
	}
	if err := measure(context.Background(), os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		log.Fatal(err)
	}
}

func measure(ctx context.Context, trace, program string, args []string) error {
	trace, err := filepath.Abs(trace)
	if err != nil {
		return err
	}
	parts, err := os.ReadDir(filepath.Join(trace, tables[0]))
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "jobstages-follow-")
	if err != nil {
		return err
	}
	out := outbox.Folder(filepath.Join(dir, "out"))
	log.Printf("the results stay in %s", out)
	job := exec.CommandContext(ctx, program, append(args, "--trace", dir, "--output", string(out), "--quiet")...)
	job.Stderr = os.Stderr
	if err := job.Start(); err != nil {
		return err
	}

	fmt.Println("part,watermark_h,rows,delay_s,dedup_buckets,dedup_bytes,results,rss_kb")
	for i := 0; i < len(parts) && err == nil; i++ {
		err = deliver(ctx, trace, dir, parts[i].Name(), int64(i+1), func(s outbox.Status, delay time.Duration) {
			fmt.Printf("%d,%.1f,%d,%.2f,%d,%d,%d,%s\n", i, float64(s.Watermark)/3600e6, s.Tasks.Rows+s.Jobs.Rows,
				delay.Seconds(), s.DedupBuckets, s.DedupBytes, s.Results, residentKB(job.Process.Pid))
		})
	}
	return errors.Join(err, out.Stop(ctx), job.Wait())
}

// deliver links the nth part of both tables into dir, and reports when all its results are written.
func deliver(ctx context.Context, trace, dir, part string, n int64, report func(outbox.Status, time.Duration)) error {
	for _, table := range tables {
		if err := os.Symlink(filepath.Join(trace, table, part), filepath.Join(dir, table+"-"+part)); err != nil {
			return err
		}
	}
	for start := time.Now(); time.Since(start) < patience; time.Sleep(20 * time.Millisecond) {
		s, err := outbox.Folder(filepath.Join(dir, "out")).Status(ctx)
		if err == nil && s.Tasks.Files == n && s.Jobs.Files == n && s.Written == s.Watermark {
			report(s, time.Since(start))
			return nil
		}
	}
	return fmt.Errorf("the results of %s took more than %v", part, patience)
}

var resident = regexp.MustCompile(`VmRSS:\s*(\d+)`)

func residentKB(pid int) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // The cell stays empty.
	if m := resident.FindSubmatch(status); m != nil {
		return string(m[1])
	}
	return ""
}
