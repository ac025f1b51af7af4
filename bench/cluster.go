package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"example.com/jobstages/internal/runner/flink"
)

// The cluster is that of make flink-up.
var (
	restPort, parallelism = cmp.Or(os.Getenv("FLINK_REST_PORT"), "8081"), "4"
	cluster               = flink.Cluster("localhost:" + restPort)
	onCluster             = "--runner flink --environment_type PROCESS --parallelism " + parallelism +
		" --endpoint localhost:" + cmp.Or(os.Getenv("BEAM_JOB_PORT"), "8099") + " --flink_master " + string(cluster)
)

// compareOnCluster takes the traces x10 and x55.
func (s setup) compareOnCluster(workloads []workload) ([]target, error) {
	small := workloads[0]
	ours := withOutput(s.jobstages("run "+onCluster, small), "")
	theirs, err := s.flink(small)
	if err != nil {
		return nil, err
	}
	jar := filepath.Join(s.cache, "flink-peer.jar")
	if out, err := exec.Command("jar", "--create", "--file", jar, "-C", filepath.Join(s.cache, "flink-peer"), ".").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("jar: %w %s", err, out)
	}
	theirs = withArguments(theirs, func(string) []string { return []string{restPort, parallelism, jar} })
	fmt.Print("(the memory in this table is the client's)\n\n")
	printHeader("the main job", "jobstages", "Flink DataStream")
	results, err := s.printMeasured(small, ours, theirs)
	if err != nil {
		return nil, err
	}
	targets := []target{atLeast("The main job on Flink: speed over the DataStream API", times, results[1].over(results[0]), 2)}

	fmt.Println()
	printHeader("in parts", "input", "time", "a worker's peak memory", "between steps")
	var seconds, peaks []float64
	for _, call := range []struct {
		command string
		workload
	}{{"submits", workloads[0]}, {"submits", workloads[1]}, {"run", workloads[1]}} {
		if call.command == "submits" {
			call.endedBy = "any"
		}
		took, peak, shuffled, err := s.inParts(call.command, call.workload)
		if err != nil {
			return nil, err
		}
		printRow("`"+call.command+"`", call.title(), fmt.Sprintf("%.3g s", took), fmt.Sprintf(megabytes, peak), fmt.Sprintf(megabytes, shuffled))
		seconds, peaks = append(seconds, took), append(peaks, peak)
	}
	return append(targets,
		atMost("`submits` in parts, from 10 to 55 copies: growth of a worker's memory", times, peaks[1]/peaks[0], 1.5),
		atMost("`submits` in parts, from 10 to 55 copies: growth of the time", times, seconds[1]/seconds[0], 5.5)), nil
}

func withArguments(p program, more func(output string) []string) program {
	commands := p.commands
	p.commands = func(output *os.File) []*exec.Cmd {
		all := commands(output)
		all[0].Args = append(all[0].Args, more(output.Name())...)
		return all
	}
	return p
}

// withOutput names the output, since workers in other processes cannot print.
func withOutput(p program, ending string) program {
	return withArguments(p, func(output string) []string { return []string{"--output", output + ending} })
}

// inParts runs a command once on the cluster. Its parts must hold the rows that one machine counts.
func (s setup) inParts(command string, w workload) (seconds, peakMegabytes, shuffledMegabytes float64, err error) {
	local, err := exec.Command(s.binary, "stages", "--trace", s.trace(w.trace), "--ended_by", w.endedBy, "--quiet").Output()
	if err != nil {
		return 0, 0, 0, err
	}
	want := 0
	for line := range strings.Lines(string(local)) {
		cells := strings.Split(line, ",")
		submits, _ := strconv.Atoi(cells[4]) // The header adds nothing.
		if command == "submits" {
			want += submits
		} else if cells[6] == "true" {
			want++
		}
	}
	p := withOutput(s.jobstages(command+" --format csv "+onCluster, w), ".parts/")
	p.check = func(output string) error {
		parts, err := filepath.Glob(output + ".parts/part-*")
		rows := -len(parts)
		for _, part := range parts {
			err = cmp.Or(err, eachLine(part, func(string) { rows++ }))
		}
		if err == nil && rows != want {
			return fmt.Errorf("the parts have %d rows, not %d", rows, want)
		}
		return err
	}

	var r result
	var peak atomic.Int64
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go watchWorkers(ctx, s.binary, &peak)
	if err := p.runOnce(&r); err != nil {
		return 0, 0, 0, err
	}
	shuffled, err := lastJobsBytes(ctx)
	return r.seconds(), float64(peak.Load()) / 1e6, float64(shuffled) / 1e6, err
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// watchWorkers keeps the most bytes that any worker of a binary has held. It needs Linux.
func watchWorkers(ctx context.Context, binary string, peak *atomic.Int64) {
	for ; ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
		processes, _ := filepath.Glob("/proc/[0-9]*")
		for _, dir := range processes {
			args, _ := os.ReadFile(dir + "/cmdline") // It may have ended.
			if !strings.Contains(string(args), binary+"\x00") || !strings.Contains(string(args), "--provision_endpoint") {
				continue
			}
			status, _ := os.ReadFile(dir + "/status")
			if m := peakMemory.FindSubmatch(status); m != nil {
				kilobytes, _ := strconv.ParseInt(string(m[1]), 10, 64)
				peak.Store(max(peak.Load(), kilobytes*1024))
			}
		}
	}
}

// lastJobsBytes adds up what the steps of the cluster's latest job have sent to others.
func lastJobsBytes(ctx context.Context) (sum int64, err error) {
	type job struct {
		ID    string `json:"jid"`
		Start int64  `json:"start-time"`
	}
	all, err := flink.Get[struct{ Jobs []job }](ctx, cluster, "/jobs/overview")
	if err != nil {
		return 0, err
	}
	last := slices.MaxFunc(all.Jobs, func(a, b job) int { return cmp.Compare(a.Start, b.Start) })
	details, err := flink.Get[struct {
		Vertices []struct {
			Metrics struct {
				Written int64 `json:"write-bytes"`
			}
		}
	}](ctx, cluster, "/jobs/"+last.ID)
	for _, v := range details.Vertices {
		sum += v.Metrics.Written
	}
	return sum, err
}
