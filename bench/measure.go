package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// program is something to time.
type program struct {
	name string
	// commands returns the processes of one run, which run side by side. The result goes to output,
	// whose folder is theirs for the run.
	commands func(output *os.File) []*exec.Cmd
	// check verifies the output of each run.
	check func(path string) error
}

// result is what the runs of one program took.
type result struct {
	// times and cpu hold each run's wall time and CPU time, and stolen what a hypervisor withheld meanwhile.
	times, cpu, stolen []time.Duration
	// peak is the most memory that any run held, in bytes.
	peak int64
}

func median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[(len(values)-1)/2]
}

func (r result) seconds() float64 { return median(r.times).Seconds() }

func (r result) megabytes() float64 { return float64(r.peak) / 1e6 }

func (r result) String() string { return fmt.Sprintf("%.3g s, %.0f MB", r.seconds(), r.megabytes()) }

func (r result) over(base result) float64 { return r.seconds() / base.seconds() }

// serialShare is the share of the CPU time that one thread would have to spend alone, with the rest spread
// over all cores, to give the wall time. Any wait, or another program's load, counts against it.
func (r result) serialShare(cores int) float64 {
	shares := make([]float64, len(r.times))
	for i, wall := range r.times {
		shares[i] = ((float64(cores)*wall.Seconds()-r.stolen[i].Seconds())/r.cpu[i].Seconds() - 1) / float64(cores-1)
	}
	return median(shares)
}

func (r result) spent() (sum time.Duration) {
	for _, t := range r.times {
		sum += t
	}
	return sum
}

// warm reads a file or a folder, so that the first program to run does not pay for the disk.
func warm(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = io.Copy(io.Discard, f)
		return err
	})
}

// measure runs the programs in turn, round after round, so that a change in the machine's load hits all alike.
func (s setup) measure(programs ...program) ([]result, error) {
	results := make([]result, len(programs))
	for range s.runs {
		for i, c := range programs {
			if results[i].spent() > s.timeLimit {
				continue
			}
			if err := c.runOnce(&results[i]); err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}
	return results, nil
}

func (c program) runOnce(r *result) error {
	dir, err := os.MkdirTemp("", "jobstages-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	output, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		return err
	}
	defer output.Close()
	commands := c.commands(output)
	messages := make([]bytes.Buffer, len(commands))
	started, stolen := time.Now(), stolenTime()
	for i, cmd := range commands {
		cmd.Stderr = &messages[i]
		if err := cmd.Start(); err != nil {
			return err
		}
	}
	var peak int64
	var cpu time.Duration
	for i, cmd := range commands {
		if waitErr := cmd.Wait(); waitErr != nil {
			err = errors.Join(err, fmt.Errorf("%w: %s", waitErr, &messages[i]))
		}
		peak += cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	r.times = append(r.times, time.Since(started))
	r.cpu = append(r.cpu, cpu)
	r.stolen = append(r.stolen, stolenTime()-stolen)
	r.peak = max(r.peak, peak)
	if err != nil {
		return err
	}
	return c.check(output.Name())
}

// stolenTime is how long, since Linux started, its cores had work and were kept waiting by a hypervisor.
// Elsewhere it is 0.
func stolenTime() time.Duration {
	const stealField, tick = 8, 10 * time.Millisecond
	stat, _ := os.ReadFile("/proc/stat")
	if fields := strings.Fields(string(stat)); len(fields) > stealField {
		ticks, _ := strconv.ParseInt(fields[stealField], 10, 64)
		return time.Duration(ticks) * tick
	}
	return 0
}
