//go:build slurm

package systemtest

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
)

// Every Debian has these accounts.
const looper, holder, requeuer = "daemon", "bin", "sys"

// slurm is the tests' own, in a zone that is not UTC.
type slurm struct {
	t     *testing.T
	state string
}

func upSlurm(t *testing.T, settings string) slurm {
	s := slurm{t, cmp.Or(os.Getenv("SLURM_STATE"), filepath.Join(scratch, "slurm"))}
	t.Setenv("TZ", "Asia/Kolkata")
	t.Setenv("SLURM_STATE", s.state)
	t.Setenv("SLURM_CONF", filepath.Join(s.state, "slurm.conf"))
	t.Setenv("SLURM_SETTINGS", testenv.WriteFile(t, t.TempDir(), "settings", settings))
	t.Cleanup(func() { _ = exec.Command("../cluster/slurm.sh", "down").Run() })
	if out, err := exec.CommandContext(t.Context(), "../cluster/slurm.sh", "up").CombinedOutput(); err != nil {
		t.Fatalf("slurm.sh up: %v\n%s", err, out)
	}
	return s
}

// as runs a command for a user, and returns its output.
func (s slurm) as(user string, args ...string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "runuser", append([]string{"-u", user, "--"}, args...)...)
	var complaint strings.Builder
	cmd.Dir, cmd.Stderr = "/", &complaint
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", cmd, err, &complaint)
	}
	return strings.TrimSpace(string(out))
}

func (s slurm) submit(user string, flags ...string) (id string) {
	s.t.Helper()
	return s.as(user, append([]string{"sbatch", "--parsable", "--output=/dev/null", "--wrap=true"}, flags...)...)
}

func columnsOf(table string, columns ...int) (cut string) {
	for line := range strings.Lines(table) {
		cells := strings.Split(strings.TrimSpace(line), ",")
		for _, column := range columns {
			cut += cells[column] + " "
		}
		cut += "\n"
	}
	return cut
}

func TestSessionsOfARealSlurm(t *testing.T) {
	s, began := upSlurm(t, "MinJobAge=2\n"), time.Now().Truncate(time.Second)
	for range 12 {
		s.submit(looper)
	}
	s.submit(looper, "--array=1-8", "--gres=gpu:1", "--wrap=sleep 1")
	held := s.submit(holder, "--hold")
	s.submit(holder, "--dependency=afterok:"+held)
	s.submit(holder, "--hold", "--array=1-40")
	s.submit(holder, "--hold", "--ntasks=1", ":", "--ntasks=2")
	s.as(holder, "scancel", s.submit(holder, "--hold"), s.submit(holder, "--hold", "--array=1-5"))
	requeued := s.submit(requeuer, "--wrap=sleep 600")
	await(t, "a job to run", func() bool {
		return s.as("root", "squeue", "--noheader", "--format=%T", "--jobs", requeued) == "RUNNING"
	})
	time.Sleep(time.Second) // Its second submission gets another time.
	s.as("root", "scontrol", "requeuehold", requeued)
	await(t, "the queue to forget the jobs that have ended", func() bool {
		states := s.as("root", "squeue", "--noheader", "--states=all", "--format=%T")
		return states != "" && strings.Count(states, "PENDING") == len(strings.Fields(states))
	})

	t.Setenv("SQUEUE_USERS", looper)
	got := start(t, "sessions", "--slurm", "--sort", "jobs", "--quiet").exits(0).stdout.String()
	if diff := gocmp.Diff("user session jobs calls waiting \nbin 1 50 6 44 \ndaemon 1 20 13 0 \nsys 1 2 1 1 \n", columnsOf(got, 0, 1, 4, 5, 8)); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
	ofLooper := strings.Split(strings.Split(got, "\n")[2], ",")
	if first, err := time.Parse(time.RFC3339, ofLooper[2]); err != nil || first.Before(began) || first.After(time.Now()) {
		t.Errorf("a session that began at %v starts at %s", began, ofLooper[2])
	}
	if hours, _ := strconv.ParseFloat(ofLooper[12], 64); hours < 8.0/3600 {
		t.Errorf("8 jobs of a second have %v GPU hours", hours)
	}

	// Exports by hand, of the queue and of the jobs that have ended, know each job by the same ID and time.
	dir := t.TempDir()
	testenv.Must(t, os.Unsetenv("SQUEUE_USERS"))
	testenv.WriteFile(t, dir, "queue.txt", s.as("root", "squeue", "--all", "--format=%i|%u|%V|%T|%P|%C")+"\n")
	testenv.WriteFile(t, dir, "queue.json", s.as("root", "squeue", "--json"))
	got = start(t, "users", dir, filepath.Join(s.state, "jobcomp.txt"), "--time_zone", "Asia/Kolkata", "--sort", "user", "--where", "ending!=kill", "--quiet").exits(0).stdout.String()
	if diff := gocmp.Diff("user jobs waiting \nbin 44 44 \ndaemon 20 0 \nsys 2 1 \n", columnsOf(got, 0, 3, 7)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestFollowOnARealSlurm(t *testing.T) {
	s, out := upSlurm(t, ""), t.TempDir()
	var posted transcript
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var alert struct{ Rule string }
		_ = json.NewDecoder(r.Body).Decode(&alert)
		_, _ = io.WriteString(&posted, alert.Rule+" ")
	}))
	defer hook.Close()
	// A stand-in for sacct fails while a file is there.
	dir := t.TempDir()
	sacct, err := exec.LookPath("sacct")
	testenv.Must(t, err)
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "sacct"), []byte("#!/bin/sh\n[ ! -e "+dir+"/down ] || { echo no database >&2; exit 1; }\nexec "+sacct+` "$@"`), 0o777))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	status := func() outbox.Status {
		s, _ := outbox.Folder(out).Status(t.Context()) // There is none at first.
		return s
	}

	args := []string{"follow", "--slurm", "--poll", "300ms", "--output", out, "--alert_at", "10/1m,50", "--webhook", hook.URL}
	p := start(t, args...)
	s.submit(holder, "--hold", "--array=1-10")
	await(t, "the alert of the rate", func() bool { return posted.String() == "10/1m " })
	await(t, "a watermark", func() bool { return status().Watermark > 0 })
	first := status().Watermark
	await(t, "the watermark to follow the answers", func() bool { return status().Watermark > first })

	down := testenv.WriteFile(t, dir, "down", "")
	await(t, "a warning", func() bool { return strings.Contains(p.stderr.String(), "sacct failed: no database") })
	failedAt := time.Now()
	s.as(holder, "scancel", s.submit(holder, "--hold", "--array=1-30"))
	time.Sleep(8 * time.Second)
	if watermark := time.UnixMicro(int64(status().Watermark)); watermark.After(failedAt) {
		t.Errorf("Slurm failed at %v, and the watermark is at %v", failedAt, watermark)
	}
	testenv.Must(t, p.cmd.Process.Kill())
	<-p.ended

	testenv.Must(t, os.Remove(down))
	for range 10 {
		s.submit(holder)
	}
	p = start(t, args...)
	await(t, "the alert of the size", func() bool { return posted.String() == "10/1m 50 " })
	p.interrupt().exits(130)
	if got := start(t, "collect", "--input", out).exits(0).stdout.String(); got != "job_id,submits\nbin,50\n" {
		t.Errorf("collect gives %q", got)
	}
}

func TestPrivateDataOfARealSlurm(t *testing.T) {
	s := upSlurm(t, "PrivateData=jobs\n")
	s.submit(holder, "--hold")
	if said := s.as(looper, "sh", "-c", `"$0" sessions --slurm --quiet 2>&1`, binary(t)); !strings.Contains(said, "PrivateData=jobs") {
		t.Errorf("a user is told: %s", said)
	}
	if p := start(t, "users", "--slurm", "--quiet").exits(0); p.stderr.String() != "" || !strings.Contains(p.stdout.String(), holder) {
		t.Errorf("root is told: %s%s", &p.stdout, &p.stderr)
	}
}
