package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"example.com/jobstages/internal/stream/outbox"
)

// idleTime is how long a job is watched once it has read all.
const idleTime = 30 * time.Second

// measureFiles shows what the number of files costs: to read them, and to idle on them.
func measureFiles(ctx context.Context, dir string, command []string) error {
	fmt.Println("files,seconds,cpu_s,idle_core_percent,rss_mb")
	for _, files := range []int{1000, 10_000} {
		trace := filepath.Join(dir, strconv.Itoa(files))
		if err := writeSmallFiles(trace, files); err != nil {
			return err
		}
		began := time.Now()
		j, err := start(ctx, command, trace, "--trace", trace)
		if err != nil {
			return err
		}
		_, err = j.await(ctx, func(s outbox.Status) bool { return s.Tasks.Files+s.Jobs.Files == int64(files) })
		if err == nil {
			took, busy := time.Since(began), j.cpu()
			time.Sleep(idleTime)
			fmt.Printf("%d,%.1f,%.2f,%.1f,%d\n", files, took.Seconds(), busy.Seconds(), 100*(j.cpu()-busy).Seconds()/idleTime.Seconds(), j.megabytes("VmRSS"))
		}
		if err := errors.Join(err, j.stop(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// writeSmallFiles makes a file for each table and minute, with one job's SUBMIT or FINISH.
func writeSmallFiles(trace string, files int) error {
	for t, row := range []string{"%d,,%d,0,,0,u,0,0,,,,\n", "%d,,%d,4,u,0,n,l\n"} {
		dir := filepath.Join(trace, tables[t])
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
		for i := 1; i <= files/2; i++ {
			if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("part-%d.csv", i)), fmt.Appendf(nil, row, int64(i)*60e6+int64(t), i), 0o666); err != nil {
				return err
			}
		}
	}
	return nil
}
