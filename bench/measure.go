package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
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

// contender is a program to time.
type contender struct {
	name string
	// commands returns the processes of one run, which run side by side. The result goes to output,
	// whose folder is theirs for the run.
	commands func(output *os.File) []*exec.Cmd
	// check judges the output of each run.
	check func(path string) error
}

type score struct {
	// times and busy hold each run's wall time and CPU time, and stolen what a hypervisor withheld meanwhile.
	times, busy, stolen []time.Duration
	// peak is the most memory that any run held, in bytes.
	peak int64
}

func median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[(len(values)-1)/2]
}

func (s score) seconds() float64 { return median(s.times).Seconds() }

func (s score) megabytes() float64 { return float64(s.peak) / 1e6 }

func (s score) String() string { return fmt.Sprintf("%.3g s, %.0f MB", s.seconds(), s.megabytes()) }

func (s score) over(base score) float64 { return s.seconds() / base.seconds() }

// serialShare is the share of the CPU time that one thread would have to spend alone, with the rest spread
// over all cores, to give the wall time. Any wait, or another program's load, counts against it.
func (s score) serialShare(cores int) float64 {
	shares := make([]float64, len(s.times))
	for i, wall := range s.times {
		shares[i] = ((float64(cores)*wall.Seconds()-s.stolen[i].Seconds())/s.busy[i].Seconds() - 1) / float64(cores-1)
	}
	return median(shares)
}

func (s score) spent() (sum time.Duration) {
	for _, t := range s.times {
		sum += t
	}
	return sum
}

// race runs the contenders in turn, round after round, so that a change in the machine's load hits all alike.
func (s setup) race(contenders ...contender) ([]score, error) {
	scores := make([]score, len(contenders))
	for range s.runs {
		for i, c := range contenders {
			if scores[i].spent() > s.patience {
				continue
			}
			if err := c.runOnce(&scores[i]); err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}
	return scores, nil
}

func (c contender) runOnce(s *score) error {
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
	var busy time.Duration
	for i, cmd := range commands {
		if waitErr := cmd.Wait(); waitErr != nil {
			err = errors.Join(err, fmt.Errorf("%w: %s", waitErr, &messages[i]))
		}
		peak += cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
		busy += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	s.times, s.busy, s.peak = append(s.times, time.Since(started)), append(s.busy, busy), max(s.peak, peak)
	if s.stolen = append(s.stolen, stolenTime()-stolen); err != nil {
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
