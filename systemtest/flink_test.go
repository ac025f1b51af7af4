//go:build flink

package systemtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"example.com/jobstages/internal/runner/flink"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/oracle"
)

type counts struct {
	Read    int `json:"read-records"`
	Written int `json:"write-records"`
}

type vertex struct {
	ID, Name string
	Metrics  counts
}

// step returns the first vertex of a job whose name matches pattern.
func step(t *testing.T, job flink.Job, pattern string) vertex {
	t.Helper()
	vertices := ask[struct{ Vertices []vertex }](t, job, "").Vertices
	i := slices.IndexFunc(vertices, func(v vertex) bool { return regexp.MustCompile(pattern).MatchString(v.Name) })
	if i < 0 {
		t.Fatalf("Flink ran no step like %s, only %v", pattern, vertices)
	}
	return vertices[i]
}

// summaryOf returns what a batch command says of its input, without what differs from run to run.
func summaryOf(p *process) string {
	return regexp.MustCompile(`(?m)^(Flink|time taken).*\n`).ReplaceAllString(p.stderr.String(), "")
}

// busyReaders counts the subtasks that have read task rows. One that found none has only sent its reports.
func busyReaders(t *testing.T, job flink.Job) (busy int) {
	t.Helper()
	const mostReports = 30
	reader := step(t, job, `MapPartition at .*\{[^}]*traceio.ReadSubmitSpans`)
	for _, subtask := range ask[struct{ Subtasks []struct{ Metrics counts } }](t, job, "/vertices/"+reader.ID).Subtasks {
		if subtask.Metrics.Written > mostReports {
			busy++
		}
	}
	return busy
}

func TestBatchGivesTheExpectedBytes(t *testing.T) {
	c := upCluster(t)
	for _, run := range []struct{ parallelism, workers string }{{"1", "LOOPBACK"}, {"3", "PROCESS"}, {"3", "LOOPBACK"}, {"1", "PROCESS"}} {
		flags := []string{"--parallelism", run.parallelism, "--environment_type", run.workers}
		t.Run("rules/"+run.workers+run.parallelism, func(t *testing.T) {
			batchResult(t, c, testenv.ReadFile(t, testenv.Testdata(t, "rules/expected.txt")), append(flags, "--trace", testenv.Testdata(t, "rules"))...)
		})
		t.Run("real/"+run.workers+run.parallelism, func(t *testing.T) {
			trace := testenv.Shared(t, "trace-2011")
			p, job := batchResult(t, c, testenv.ReadFile(t, testenv.Shared(t, "expected/parts-0-13.txt")), append(flags, "--trace", trace)...)
			if diff := cmp.Diff(summaryOf(start(t, "--trace", trace).exits(0)), summaryOf(p)); diff != "" {
				t.Errorf("summary (-direct +flink):\n%s", diff)
			}

			if readers := busyReaders(t, job); fmt.Sprint(readers) != run.parallelism {
				t.Errorf("%d subtasks read task files, want %s", readers, run.parallelism)
			}
			step(t, job, `^GroupReduce.*stages.Sessions`)
		})
	}
}

func TestEveryWorkerReadsOfOneLargeFile(t *testing.T) {
	type row struct {
		Time string `parquet:"time"`
		App  string `parquet:"app,dict"`
		Note string `parquet:"note"`
	}
	c, dir := upCluster(t), t.TempDir()
	rows, text := make([]row, 200_000), []byte("time,app,note\n")
	for i := range rows {
		r := &rows[i]
		*r = row{time.Unix(1.7e9+int64(i/3+i/1000*400), 0).UTC().Format(time.RFC3339), fmt.Sprint("app-", i*i%1009), fmt.Sprintf("%0200d", i)}
		if i%50_000 == 49_000 {
			r.Time = "soon"
		}
		text = fmt.Appendf(text, "%s,%s,%s\n", r.Time, r.App, r.Note)
	}
	testenv.WriteFile(t, dir, "log.csv", string(text))
	testenv.Must(t, parquet.WriteFile(filepath.Join(dir, "log.parquet"), rows, parquet.MaxRowsPerRowGroup(15_000)))

	for _, name := range []string{"log.csv", "log.parquet"} {
		rejects := filepath.Join(t.TempDir(), "rejects.csv")
		args := []string{"--task_input", filepath.Join(dir, name), "--task_columns", "job_name=app,type=none", "--ended_by", "any", "--rejects", rejects}
		local := start(t, args...).exits(0)
		want := testenv.ReadFile(t, rejects)
		testenv.Must(t, os.Remove(rejects))
		remote, job := batchResult(t, c, local.stdout.String(), append(args, "--parallelism", "4", "--environment_type", "PROCESS")...)
		if diff := cmp.Diff(want+summaryOf(local), testenv.ReadFile(t, rejects)+summaryOf(remote)); diff != "" || strings.Count(want, "\n") != 1+4 {
			t.Errorf("%s: rejects %q, and with the summary (-direct +flink):\n%s", name, want, diff)
		}
		if readers := busyReaders(t, job); readers != 4 {
			t.Errorf("%d of 4 subtasks read %s", readers, name)
		}
	}
}

func TestLiteralPlanGivesTheExpectedBytes(t *testing.T) {
	_, job := batchResult(t, upCluster(t), testenv.ReadFile(t, testenv.Shared(t, "expected/parts-0-13.txt")),
		"--trace", testenv.Shared(t, "trace-2011"), "--plan", "literal", "--parallelism", "2")
	step(t, job, `^GroupReduce.*stages.Literal`)
}

func TestBatchMatchesTheOracle(t *testing.T) {
	c := upCluster(t)
	for seed, gap := range []int64{1, 1500, 600_000_000, 600_000_000} {
		trace, dir := oracle.Random(uint64(seed), gap), t.TempDir()
		testenv.Must(t, trace.Write(dir, 7))
		args := []string{"--trace", dir, "--gap", fmt.Sprint(gap, "us"), "--parallelism", "3"}
		if seed == 3 {
			trace, args = trace.Distinct(), append(args, "--dedup")
		}
		batchResult(t, c, trace.Tuples(gap, oracle.Finish), args...)
	}
}

// Beam's boot program fetches the worker from the job server, as it does in a container.
func TestWorkerStartedByBoot(t *testing.T) {
	c, dir := upCluster(t), t.TempDir()
	boot := filepath.Join(dir, "boot")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", boot, "github.com/apache/beam/sdks/v2/go/container").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	script := testenv.WriteFile(t, dir, "boot.sh", fmt.Sprintf("#!/bin/sh\nexec %q --semi_persist_dir=%q \"$@\"\n", boot, dir))
	testenv.Must(t, os.Chmod(script, 0o700))
	earlier := bootCopies()
	batchResult(t, c, testenv.ReadFile(t, testenv.Testdata(t, "rules/expected.txt")), "--trace", testenv.Testdata(t, "rules"),
		"--environment_type", "PROCESS", "--environment_config", fmt.Sprintf(`{"command": %q}`, script))

	copies := 0
	for _, path := range bootCopies() {
		if !slices.Contains(earlier, path) && testenv.ReadFile(t, path) == testenv.ReadFile(t, binary(t)) {
			copies++
			testenv.Must(t, os.RemoveAll(filepath.Dir(path)))
		}
	}
	if copies == 0 {
		t.Error("boot did not fetch this program")
	}
}

// bootCopies lists the workers that boot has fetched. It leaves each in a folder of its own.
func bootCopies() []string {
	paths, _ := filepath.Glob("/tmp/bin[0-9]*/worker")
	return paths
}

func TestBadRowsReadAsTheyDoLocally(t *testing.T) {
	c, dir := upCluster(t), t.TempDir()
	input := []string{"--task_input", testenv.Testdata(t, "broken/unknown-type.csv"), "--task_input", testenv.Testdata(t, "broken/blank-job-id.csv"),
		"--job_input", testenv.Testdata(t, "rules/job_events.csv")}
	output := testenv.WriteFile(t, dir, "result.txt", "earlier")

	oneBadFile := slices.Concat(input[2:], []string{"--output", output})
	local := start(t, oneBadFile...).exits(1)
	remote := c.start(t, append(oneBadFile, "--environment_type", "PROCESS")...).exits(1)
	if diff := cmp.Diff(summaryOf(local), summaryOf(remote)); diff != "" {
		t.Errorf("message (-direct +flink):\n%s", diff)
	}
	if !status(t, c.job(t, remote)).Ended() || testenv.ReadFile(t, output) != "earlier" {
		t.Error("the job is still on the cluster, or the earlier output is gone")
	}

	rejects := filepath.Join(dir, "rejects.csv")
	input = append(input, "--rejects", rejects)
	local = start(t, input...).exits(0)
	want := testenv.ReadFile(t, rejects)
	testenv.Must(t, os.Remove(rejects))
	remote, _ = batchResult(t, c, local.stdout.String(), append(input, "--environment_type", "PROCESS", "--parallelism", "2")...)
	if diff := cmp.Diff(want+summaryOf(local), testenv.ReadFile(t, rejects)+summaryOf(remote)); diff != "" {
		t.Errorf("rejects and summary (-direct +flink):\n%s", diff)
	}
}

// heldJob is a batch job whose worker waits on a named pipe among its task files.
type heldJob struct {
	*process
	job          flink.Job
	pipe, output string
}

func startHeld(t *testing.T, c *cluster) heldJob {
	t.Helper()
	dir := t.TempDir()
	h := heldJob{pipe: filepath.Join(dir, "tasks.csv"), output: filepath.Join(dir, "result.txt")}
	testenv.Must(t, syscall.Mkfifo(h.pipe, 0o600))
	h.process = c.start(t, "--task_input", h.pipe, "--job_input", testenv.Testdata(t, "rules/job_events.csv"),
		"--output", h.output, "--environment_type", "PROCESS")
	h.job = c.job(t, h.process)
	return h
}

// reading waits for a worker to open the pipe, and returns the other end.
func (h heldJob) reading(t *testing.T) (pipe *os.File) {
	t.Helper()
	await(t, "a worker to open its input", func() bool {
		var err error
		pipe, err = os.OpenFile(h.pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return err == nil
	})
	t.Cleanup(func() { _ = pipe.Close() })
	return pipe
}

func TestInterruptCancelsTheJob(t *testing.T) {
	h := startHeld(t, upCluster(t))
	h.reading(t)
	h.interrupt().exits(130)
	if got := status(t, h.job).State; got != flink.Canceled {
		t.Errorf("Flink has the job as %q", got)
	}
	if left, _ := os.ReadDir(filepath.Dir(h.output)); len(left) != 1 {
		t.Errorf("files beside the input: %v", left)
	}
}

func TestCancelledJobFails(t *testing.T) {
	h := startHeld(t, upCluster(t))
	h.reading(t)
	testenv.Must(t, h.job.Cancel(t.Context()))
	h.exits(1, "jobstages: the job was cancelled on the runner\n")
}

func TestBatchOutlivesAWorker(t *testing.T) {
	c := upCluster(t)
	h := startHeld(t, c)
	rows := testenv.ReadFile(t, testenv.Testdata(t, "rules/task_events.csv"))
	pipe := h.reading(t)
	_, err := pipe.WriteString(rows[:len(rows)/2])
	testenv.Must(t, err)
	c.killWorkers(t)
	testenv.Must(t, pipe.Close())

	pipe = h.reading(t)
	_, err = pipe.WriteString(rows)
	testenv.Must(t, err)
	testenv.Must(t, pipe.Close())
	h.exits(0, "Flink is recovering from a failure", summaryOf(start(t, "--trace", testenv.Testdata(t, "rules")).exits(0)))
	if diff := cmp.Diff(testenv.ReadFile(t, testenv.Testdata(t, "rules/expected.txt")), testenv.ReadFile(t, h.output)); diff != "" {
		t.Errorf("result (-want +got):\n%s", diff)
	}
}

func TestClusterScript(t *testing.T) {
	c := upCluster(t)
	for change, want := range map[string]string{
		"FLINK_STATE=" + t.TempDir(): "is taken. Free it, or name another in FLINK_REST_PORT.",
		"JAVA_HOME=" + t.TempDir():   "Java is not installed.",
	} {
		cmd := exec.CommandContext(t.Context(), "../cluster/flink.sh", "up")
		cmd.Env = append(slices.Clone(c.env), change)
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("with %s: got %v, %q; want %q", change, err, out, want)
		}
	}
}
