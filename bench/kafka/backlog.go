package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

func (b *bench) backlog(ctx context.Context, trace string) error {
	for table, folder := range []string{"task_events", "job_events"} {
		parts, err := os.ReadDir(filepath.Join(trace, folder))
		if err != nil {
			return err
		}
		for _, part := range parts {
			if err := b.sendPart(ctx, table, filepath.Join(trace, folder, part.Name())); err != nil {
				return err
			}
		}
	}
	if err := b.flush(ctx); err != nil {
		return err
	}
	job, start := b.job(ctx, "--stop_when_idle", "1ms"), time.Now()
	if err := job.Run(); err != nil {
		return err
	}
	wall, cpu := time.Since(start).Seconds(), (job.ProcessState.UserTime() + job.ProcessState.SystemTime()).Seconds()
	s, err := b.out.Status(ctx)
	if err != nil {
		return err
	}
	if read := s.Tasks.Records + s.Jobs.Records; read != b.sent || s.Late > 0 {
		return fmt.Errorf("the job read %d of %d records, and %d rows were late", read, b.sent, s.Late)
	}
	fmt.Println("records,wall_s,cpu_s,records_per_s,peak_rss_mb,results")
	fmt.Printf("%d,%.1f,%.1f,%.0f,%d,%d\n", b.sent, wall, cpu, float64(b.sent)/wall, job.ProcessState.SysUsage().(*syscall.Rusage).Maxrss/1024, s.Results)
	return nil
}

// sendPart holds little memory, since Linux counts ours in the peak of the job that we start.
func (b *bench) sendPart(ctx context.Context, table int, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	rows := bufio.NewScanner(text)
	for rows.Scan() {
		b.send(ctx, table, bytes.Clone(rows.Bytes()))
	}
	return rows.Err()
}
