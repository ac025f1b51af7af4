package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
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
			text, err := inflate(filepath.Join(trace, folder, part.Name()))
			if err != nil {
				return err
			}
			for row := range bytes.Lines(text) {
				b.send(ctx, table, bytes.TrimSuffix(row, []byte("\n")))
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

func inflate(path string) ([]byte, error) {
	packed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	z, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(z)
}
