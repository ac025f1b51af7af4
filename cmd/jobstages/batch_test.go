package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/feed"
)

func TestResultAndSummaryGoToTheirOwnStreams(t *testing.T) {
	for _, runner := range []string{"direct", "prism"} {
		p := program(t, "--trace", testenv.Testdata(t, "rules"), "--runner="+runner)
		status := p.status(t)
		got := []string{fmt.Sprint(status), p.out.String(), regexp.MustCompile(`[\d.]+ s\n`).ReplaceAllString(p.err.String(), "T\n"), p.files(t)}
		want := []string{"0", testenv.ReadFile(t, testenv.Testdata(t, "rules/expected.txt")), `format:                        2011 CSV
rows read:                     91 (54 task, 37 job)
SUBMITs:                       51
jobs finished:                 16
finished jobs with no SUBMIT:  1
SUBMITs of finished jobs:      47 (92.2%)
lines written:                 15
time taken:                    T
`, ""}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: status, output, summary and files left (-want +got):\n%s", runner, diff)
		}
	}
}

func TestCallsAndTheirStatuses(t *testing.T) {
	rules := testenv.Testdata(t, "rules")
	for _, tc := range []struct {
		call   string
		status int
		stderr string
	}{
		{"run --trace RULES --quiet", 0, `^$`},
		{"--trace RULES --verbose", 0, `Executing pipeline`},
		{"--trace RULES --ended_by lost", 0, `The result is empty: no job in the input has a LOST event`},
		{"sweep --trace RULES --gaps 10m,1h", 0, `(?s)gap +stages +jobs changed from the gap before\n +10m +25 +-\n +1h +16 +8\n$`},
		{"--trace RULES --rejects r.csv --cpu_profile c.prof --memory_profile m.prof", 0, `rows rejected: +0 \(listed in r.csv\)`},
		{"--task_input none.csv --job_input RULES", 1, `^jobstages: cannot read none.csv: no such file or directory\n$`},
		{"--task_input *.gz --job_input RULES", 1, `^jobstages: no input files match \*.gz\n$`},
		{"--trace .", 1, `^jobstages: \. has no file or folder whose name starts with task_events or instance_events\n$`},
		{"--task_input RULES/job_events.csv --job_input RULES/task_events.csv", 1, `^jobstages: \S+ looks like .* may be swapped\n$`},
		{"", 2, `Usage`},
		{"runn", 2, `"runn" is not a command`},
		{"--task_input a", 1, `^jobstages: cannot read a: no such file or directory\n$`},
		{"--task_input RULES/task_events.csv", 2, `both --task_input and --job_input are needed`},
		{"--task_input RULES/expected.txt", 1, `^jobstages: \S+expected.txt is in no format that is known[^\n]*\n$`},
		{"--job_input RULES", 2, `both --task_input and --job_input are needed`},
		{"--task_input a b --job_input c", 2, `put the glob in quotes`},
		{"--task-input a", 2, `it is spelled --task_input`},
		{"--trace RULES --gap 600", 2, `--gap: it has no unit`},
		{"--trace RULES --gap 0s", 2, `1us or more`},
		{"--trace RULES --gap=-1m", 2, `--gap: it is negative`},
		{"--trace RULES --output=", 2, `--output: it is empty`},
		{"--trace RULES --ended_by evict", 2, `"evict" is not one of`},
		{"--trace RULES --format xml", 2, `--format "xml"`},
		{"run --trace RULES --plan literal --verbose", 0, `stages.Literal|stampSubmits`},
		{"--trace RULES --plan fast", 2, `--plan "fast" is neither folded nor literal`},
		{"stages --trace RULES --plan literal", 2, `no flag --plan`},
		{"--trace RULES --runner spark", 2, `--runner "spark"`},
		{"--trace RULES --trace_year 2020", 2, `neither 2011 nor 2019`},
		{"stages --trace RULES --format tuple", 2, `csv or jsonl`},
		{"sweep --trace RULES", 2, `needs --gaps`},
		{"sweep --trace RULES --gaps 1m,5", 2, `no unit`},
		{"explain --trace RULES", 2, `needs --job`},
		{"--gap 1h stages --trace RULES", 2, `flags go after the command: jobstages stages FLAGS`},
		{"--trace RULES --gap 106752d", 2, `at most 292 years`},
		{"--trace RULES --to 0", 2, `--to 0 is not after --from 0`},
		{"--trace RULES --to 1h --from 1d", 2, `--to 1h is not after --from 1d`},
		{"--trace RULES --from 1970-01-01T08:00:00 --to 1h --time_zone America/Lima", 2, `--to 1h is not after`},
		{"--trace RULES --from noon", 2, `--from: it is not a duration .* date`},
		{"--trace RULES --from 2024-03-01T08:00:00 --time_zone Mars", 2, `^jobstages: --time_zone`},
		{"--trace RULES --from 600", 2, `--from: it has no unit`},
		{"--trace RULES --from=-1h", 2, `--from: it is negative`},
		{"--trace RULES --from 0 --to 1d --quiet", 0, `^$`},
		{"demo --from 30d --quiet", 0, `The result is empty: in the range of --from and --to, the task`},
		{"--trace RULES --ended_by lost --quiet", 0, `^The result is empty: [^\n]*\n$`},
		{"demo explain --job ann", 2, `--job`},
		{"demo report --by colour", 1, `has no column "colour"; its columns are`},
		{"demo jobs --format tuple", 2, `--format`},
		{"demo --trace RULES", 2, `no flag --trace`},
	} {
		args := strings.Fields(tc.call)
		for i := range args {
			args[i] = strings.Replace(args[i], "RULES", rules, 1)
		}
		p := program(t, args...)
		if status := p.status(t); status != tc.status || !regexp.MustCompile(tc.stderr).MatchString(p.err.String()) || (status != 0 && p.out.Len() > 0) {
			t.Errorf("jobstages %s: status %d and %q, want %d and %s", tc.call, status, p.err.String(), tc.status, tc.stderr)
		}
	}
}

func TestEachFlagReachesItsQuestion(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.WriteFile(t, ".", "log.csv", "at,who,what\n2024-03-01 09:00:00,ann,queued\n2024-03-01 09:01:00,ann,queued\n"+
		"2024-03-01 09:02:00,ann,ran\n2024-03-01 12:00:00,bob,queued\n")
	testenv.WriteFile(t, ".", "seconds.csv", "0.5,7\n1.5,7\n90000,7\n")
	const log = "--task_input log.csv --task_columns time=at,job_name=who --task_columns type=what --event_types queued=submit,*=other --ended_by any"
	for args, want := range map[string]string{
		log: `^job_id,submits\nann,2\nbob,1\n$`,
		log + " --from 2024-03-01T00:01:00Z --to 2024-03-01T12:00:00 --time_zone Asia/Tokyo":                   `^job_id,submits\nann,1\n$`,
		"--task_input seconds.csv --task_columns time=1,job=2,type=none --time_unit s --gap 1d --ended_by any": `^\(7,2\)\n$`,
		"explain --job bob " + log: `\b1 SUBMIT\b`,
		"demo jobs":                `^job_id,user,scheduling_class,priority,.*,stages,largest\n\d`,
		"demo stages --detail":     `^job_id,stage,.*,at_edge,new_tasks\n\d`,
		"demo --format parquet":    `^PAR1`,
	} {
		if status, out, stderr := call(t, strings.Fields(args)...); status != exitDone || !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("%s: status %d and %.200q, want %s\n%s", args, status, out, want, stderr)
		}
	}
}

func TestStagesMatterInTheDemo(t *testing.T) {
	p := program(t, "demo", "sweep", "--gaps", "10m,1000h")
	if p.status(t) != 0 || !regexp.MustCompile(`1000h +35 +[1-9]\d\n`).MatchString(p.err.String()) || p.files(t) != "" {
		t.Errorf("got %s, and left %q", p.err.String(), p.files(t))
	}
}

func TestASignalLeavesTheOutputAlone(t *testing.T) {
	for signal, want := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 130, syscall.SIGKILL: -1} {
		// The run waits on a pipe, so the signal comes while it reads.
		pipe := filepath.Join(t.TempDir(), "tasks")
		testenv.Must(t, syscall.Mkfifo(pipe, 0o600))
		p := program(t, "--task_input", pipe, "--job_input", testenv.Testdata(t, "rules/job_events.csv"), "--output", "result.txt")
		output := testenv.WriteFile(t, p.Dir, "result.txt", "earlier")
		testenv.Must(t, p.Start())
		writer, err := os.OpenFile(pipe, os.O_WRONLY, 0)
		testenv.Must(t, err)
		if runtime.GOOS == "linux" {
			descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.Process.Pid))
			for _, descriptor := range descriptors {
				if target, _ := os.Readlink(descriptor); strings.HasPrefix(target, "socket:") {
					t.Errorf("the default run has opened %s", target)
				}
			}
		}
		testenv.Must(t, p.Process.Signal(signal))
		// On macOS, nothing wakes a read from a named pipe but its end.
		closing := time.AfterFunc(10*time.Second, func() { _ = writer.Close() })
		if status := p.status(t); status != want || p.files(t) != "result.txt" || testenv.ReadFile(t, output) != "earlier" {
			t.Errorf("%v: status %d, files %s, message %s", signal, status, p.files(t), p.err.String())
		}
		closing.Reset(0)
	}
}

func TestTheFirstSignalEndsAWaitOnAPipe(t *testing.T) {
	jobs := testenv.Testdata(t, "rules/job_events.csv")
	for name, args := range map[string][]string{
		"of tasks, with no writer": {"--task_input", "pipe", "--job_input", jobs},
		"with no reader":           {"demo", "--output", "pipe"},
		"that is never read":       {"demo", "report"},
		"of jobs, with no writer":  {"stages", "--task_input", testenv.Testdata(t, "rules/task_events.csv"), "--job_input", "pipe"},
	} {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
			t.Run(fmt.Sprint(name, "/", signal), func(t *testing.T) {
				t.Parallel()
				p := program(t, append(args, "--cpu_profile", "started")...)
				testenv.Must(t, syscall.Mkfifo(filepath.Join(p.Dir, "pipe"), 0o600))
				p.Stdout = nil
				_, err := p.StdoutPipe()
				testenv.Must(t, err)
				testenv.Must(t, p.Start())
				feed.Await(t, "the start", func() bool { return strings.Contains(p.files(t), "started") })
				time.Sleep(500 * time.Millisecond) // Nothing shows that it waits. An earlier signal must work as well.
				testenv.Must(t, p.Process.Signal(signal))
				defer time.AfterFunc(20*time.Second, func() { _ = p.Process.Kill() }).Stop()
				if status := p.status(t); status != exitInterrupted || p.err.String() != "jobstages: interrupted\n" {
					t.Errorf("status %d, message %s", status, &p.err)
				}
			})
		}
	}
}

func TestAFullStandardOutputIsNamed(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("this system has no /dev/full")
	}
	defer full.Close()
	for _, args := range []string{"demo", "demo stages --format jsonl", "demo report", "--help", "version", "completion bash"} {
		var stderr strings.Builder
		status := execute(t.Context(), console{full, &stderr}, strings.Fields(args))
		if !regexp.MustCompile(`^jobstages: [a-z :]*standard output: no space left on device\n$`).MatchString(stderr.String()) || status != exitFailed {
			t.Errorf("%s: status %d, message %s", args, status, &stderr)
		}
	}
}

func TestAFullDiskLeavesTheOutputAlone(t *testing.T) {
	p := program(t, "demo", "stages", "--output", "result.txt")
	p.Path, p.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 1 && exec "$@"`, "sh"}, p.Args...)
	output := testenv.WriteFile(t, p.Dir, "result.txt", "earlier")
	if status := p.status(t); status != 1 || p.files(t) != "result.txt" || testenv.ReadFile(t, output) != "earlier" ||
		!strings.HasSuffix(p.err.String(), "result.txt: file too large\n") {
		t.Errorf("status %d, files %s, message %s", status, p.files(t), p.err.String())
	}
}

func TestTheProgressBarIsForLongRunsOnATerminal(t *testing.T) {
	for age, wanted := range map[time.Duration]bool{-time.Hour: false, time.Second: true} {
		var terminal, pipe strings.Builder
		piped := newProgressBar(console{err: &pipe}, true)
		piped.started = time.Now().Add(-age)
		for _, bar := range []*progressBar{{started: piped.started, terminal: &terminal}, piped} {
			bar.update(5e6, 20e6)
			bar.remove()
		}
		if strings.Contains(terminal.String(), "25%") != wanted || pipe.Len() > 0 {
			t.Errorf("after %v the terminal shows %q, and the pipe %q", age, terminal.String(), pipe.String())
		}
	}
}
