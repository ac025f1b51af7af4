package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/jobstages/internal/stream/outbox"
)

const restartRows = 10_000_000

// measureRestart kills follow once it has read a log with names, or a trace, and times the next start.
func measureRestart(ctx context.Context, trace, dir string, command []string) error {
	log := filepath.Join(dir, "log.csv")
	if err := writeLog(log, restartRows); err != nil {
		return err
	}
	fmt.Println("input,rows,first_read_s,restart_s,ratio,target,store_mb,restart_peak_mb")
	return errors.Join(
		restart(ctx, "named", dir, command, slices.Concat(namedFlags, []string{"--tail", "--task_input", log})),
		restart(ctx, "trace", dir, command, []string{"--trace", trace}))
}

func restart(ctx context.Context, name, dir string, command, flags []string) error {
	var took [2]time.Duration
	var last outbox.Status
	var peak int
	for i := range took {
		began := time.Now()
		j, err := start(ctx, command, filepath.Join(dir, name), flags...)
		if err != nil {
			return err
		}
		last, err = j.await(ctx, func(s outbox.Status) bool { return s.Run != last.Run && s.Watermark > 0 && s.Backlog == 0 })
		took[i], peak = time.Since(began), j.megabytes("VmHWM")
		if err := errors.Join(err, j.kill()); err != nil {
			return err
		}
	}
	stored, err := bytesIn(outbox.Folder(filepath.Join(dir, name, "out")).StoreDir())
	fmt.Printf("%s,%d,%.2f,%.2f,%.2f,at most 0.2,%.0f,%d\n", name, last.Tasks.Rows+last.Jobs.Rows,
		took[0].Seconds(), took[1].Seconds(), took[1].Seconds()/took[0].Seconds(), float64(stored)/1e6, peak)
	return err
}

func bytesIn(dir string) (total int64, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return 0, err
		}
		total += info.Size()
	}
	return total, err
}
