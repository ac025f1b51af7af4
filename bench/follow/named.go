package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/stream/outbox"
)

const (
	// bursts is the number of appends that are timed. Each raises an alert with its last row.
	bursts, alertAt = 10, 1000
	// burstPause is no multiple of the source's pauses. With idlePause added, the source falls idle.
	burstPause, idlePause = 730 * time.Millisecond, 5 * time.Second
)

// namedFlags describe the log that [writeRows] writes.
var namedFlags = []string{
	"--task_columns", "time=at,job_name=app,task_name=step,type=what", "--event_types", "queued=submit,*=other", "--ended_by", "any",
	"--alert_at", strconv.Itoa(alertAt),
}

// measureNamed follows a small and a large log with names. It times the backlog, whole and tailed, and then
// the appends: how long an alert takes, and what they cost.
func measureNamed(ctx context.Context, dir string, command []string) error {
	fmt.Println("file_mb,tail,rows_per_s,backlog_cpu_s,peak_mb,alert_median_s,alert_max_s,cpu_ms_per_append")
	var small, large figures
	for _, size := range []struct {
		rows   int64
		tailed *figures
	}{{1000, &small}, {16_000_000, &large}} {
		rows := size.rows
		log := filepath.Join(dir, "log.csv")
		if err := writeLog(log, rows); err != nil {
			return err
		}
		for _, tail := range []bool{false, true} {
			if err := size.tailed.measure(ctx, log, rows, tail, command); err != nil {
				return err
			}
		}
	}
	fmt.Println("\nwith --tail,target,measured")
	fmt.Printf("seconds to an alert,at most 2,%.2f\n", max(small.slowestAlert, large.slowestAlert))
	fmt.Printf("rows a second of a backlog,at least 500000,%.0f\n", large.rate)
	fmt.Printf("cost of an append to 1 GB over that to a small file,at most 1,%.2f\n", large.appendCPU.Seconds()/small.appendCPU.Seconds())
	fmt.Printf("peak MB with or without --tail,at most 400,%d\n", large.peakMegabytes)
	return nil
}

// figures are those of the last run on one log, and the peak of both runs.
type figures struct {
	rate, slowestAlert float64
	peakMegabytes      int
	appendCPU          time.Duration
}

func (f *figures) measure(ctx context.Context, log string, rows int64, tail bool, command []string) (err error) {
	info, err := os.Stat(log)
	if err != nil {
		return err
	}
	began := time.Now()
	j, err := start(ctx, command, fmt.Sprint(log, rows, tail), slices.Concat(namedFlags, []string{"--task_input", log, fmt.Sprint("--tail=", tail)})...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, j.stop(ctx)) }()
	if _, err := j.await(ctx, func(s outbox.Status) bool { return s.Tasks.Latest == timeOf(rows-1) }); err != nil {
		return err
	}
	busy := j.cpu()
	f.rate, f.peakMegabytes = float64(rows)/time.Since(began).Seconds(), max(f.peakMegabytes, j.megabytes("VmHWM"))
	fmt.Printf("%d,%v,%.0f,%.1f,%d,", info.Size()/1e6, tail, f.rate, busy.Seconds(), j.megabytes("VmHWM"))
	if !tail {
		fmt.Println(",,")
		return nil
	}

	var delays []float64
	for i := range int64(bursts) {
		time.Sleep(burstPause)
		if i%5 == 4 {
			time.Sleep(idlePause)
		}
		if err := writeRows(log, rows+i*alertAt, alertAt, true); err != nil {
			return err
		}
		written := time.Now()
		if _, err := j.await(ctx, func(s outbox.Status) bool { return s.Tables["alerts"].Rows > i }); err != nil {
			return err
		}
		delays = append(delays, time.Since(written).Seconds())
	}
	slices.Sort(delays)
	f.slowestAlert, f.appendCPU = delays[bursts-1], (j.cpu()-busy)/bursts
	fmt.Printf("%.2f,%.2f,%d\n", delays[bursts/2], f.slowestAlert, f.appendCPU.Milliseconds())
	return nil
}

// timeOf spreads the rows at the 2011 trace's rate.
func timeOf(row int64) datatypes.Micros { return datatypes.Micros(1_700_000_000e6 + row*27_000) }

func writeLog(log string, rows int64) error {
	if err := os.WriteFile(log, []byte("at,app,step,what,queue\n"), 0o666); err != nil {
		return err
	}
	return writeRows(log, 0, rows, false)
}

// writeRows appends rows, of which a third are SUBMITs and each 150 of one job, as in that trace. A burst is all
// SUBMITs of one job.
func writeRows(log string, first, count int64, burst bool) error {
	file, err := os.OpenFile(log, os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	for row := first; row < first+count; row++ {
		app, what := "app-"+strconv.FormatInt(row/150, 16), []string{"queued", "started", "done"}[row%3]
		if burst {
			app, what = "burst-"+strconv.FormatInt(first, 16), "queued"
		}
		at := time.UnixMicro(int64(timeOf(row))).UTC().Format("2006-01-02 15:04:05.000000")
		_, _ = fmt.Fprintf(w, "%s,%s,step-%d,%s,interactive\n", at, app, row%alertAt, what) // Flush returns the error.
	}
	return errors.Join(w.Flush(), file.Close())
}
