package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"example.com/jobstages/internal/stream/outbox"
)

// measureParts delivers a trace's parts one at a time, each once the results of the one before are all
// written, and prints a row for each.
func measureParts(ctx context.Context, trace, dir string, command []string) error {
	parts, err := os.ReadDir(filepath.Join(trace, tables[0]))
	if err != nil {
		return err
	}
	j, err := start(ctx, command, dir, "--trace", dir)
	if err != nil {
		return err
	}
	fmt.Println("part,watermark_h,rows,delay_s,dedup_buckets,dedup_bytes,results,rss_mb")
	for i := 0; i < len(parts) && err == nil; i++ {
		err = deliver(ctx, j, trace, dir, parts[i].Name(), int64(i+1))
	}
	return errors.Join(err, j.stop(ctx))
}

// deliver links the nth part of both tables into dir, and reports when all its results are written.
func deliver(ctx context.Context, j *job, trace, dir, part string, n int64) error {
	for _, table := range tables {
		if err := os.Symlink(filepath.Join(trace, table, part), filepath.Join(dir, table+"-"+part)); err != nil {
			return err
		}
	}
	delivered := time.Now()
	s, err := j.await(ctx, func(s outbox.Status) bool { return s.Tasks.Files == n && s.Jobs.Files == n })
	if err != nil {
		return fmt.Errorf("%s: %w", part, err)
	}
	fmt.Printf("%d,%.1f,%d,%.2f,%d,%d,%d,%d\n", n-1, float64(s.Watermark)/3600e6, s.Tasks.Rows+s.Jobs.Rows,
		time.Since(delivered).Seconds(), s.DedupBuckets, s.DedupBytes, s.Results, j.megabytes("VmRSS"))
	return nil
}
