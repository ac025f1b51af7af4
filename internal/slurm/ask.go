// Package slurm asks this machine's Slurm for its jobs, and writes them as sacct would.
package slurm

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"os/exec"
	"os/user"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Header names the fields that are asked for. None holds text that a user types, which Slurm would not quote.
const Header = "JobID|User|Submit|State|Start|End|Group|Account|Partition|QOS|NodeList|ReqTRES|ReqCPUS|NCPUS|AllocTRES\n"

// The places of some of those.
const userAt, submitAt, stateAt = 1, 2, 3

// squeueFields gives the same but the last two. Its tres-alloc is what a job that waits has asked for.
const squeueFields = "JobArrayID:|,UserName:|,SubmitTime:|,State:|,StartTime:|,EndTime:|,GroupName:|,Account:|,Partition:|,QOS:|,NodeList:|,tres-alloc:|,NumCPUs:||"

const (
	// History is how far back the jobs go, unless a time is given.
	History = 31 * 24 * time.Hour
	// window is the most time that one query covers, since the database holds its whole answer in memory.
	window = 24 * time.Hour
	// commandTimeout ends a command that hangs.
	commandTimeout = 10 * time.Minute
)

// Check reports a command that is not on the path.
func Check() error {
	for _, name := range []string{"sacct", "squeue"} {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("Slurm's command %s is not on the path", name) //nolint:staticcheck // It starts with a name.
		}
	}
	return nil
}

// Asker leaves out the lines that its last question has had. Its zero value has asked none.
type Asker struct {
	seed         maphash.Seed
	last, latest map[uint64]bool
	// others holds the commands that have shown a job of another user.
	others map[string]bool
}

// Ask writes the rows of the jobs that were submitted from since to now. After an error, neither those nor a are of use.
func (a *Asker) Ask(ctx context.Context, to io.Writer, since, now time.Time) error {
	if a.others == nil {
		a.seed, a.others = maphash.MakeSeed(), map[string]bool{}
	}
	// The queue comes first, so that a job which leaves it meanwhile is in the database. Its rows go last, as they are the latest.
	var queue bytes.Buffer
	a.last, a.latest = a.latest, map[uint64]bool{}
	if err := a.copy(ctx, &queue, since, "squeue", "--all", "--noheader", "--states=all", "--Format="+squeueFields); err != nil {
		return err
	}
	w := bufio.NewWriter(to)
	for from := since; !from.After(now); from = from.Add(window) {
		if from != since {
			a.last, a.latest = a.latest, map[uint64]bool{}
		}
		until := from.Add(min(window, now.Sub(from)+time.Second))
		args := []string{
			"--allusers", "--allocations", "--duplicates", "--parsable2", "--noheader", "--format", strings.ReplaceAll(strings.TrimSpace(Header), "|", ","),
			"--starttime=" + from.UTC().Format("2006-01-02T15:04:05"), "--endtime=" + until.UTC().Format("2006-01-02T15:04:05"),
		}
		// A range of time finds a job by when it was eligible. One that never was is found by its state and its end.
		if err := a.copy(ctx, w, since, "sacct", args...); err != nil {
			return err
		}
		if err := a.copy(ctx, w, since, "sacct", append(args, "--state=CANCELLED,DEADLINE,FAILED")...); err != nil {
			return err
		}
	}
	_, _ = w.Write(queue.Bytes()) // Flush has the error.
	return w.Flush()
}

// copy writes a command's new rows.
func (a *Asker) copy(ctx context.Context, to io.Writer, since time.Time, name string, args ...string) error {
	out, err := run(ctx, name, args...)
	if err != nil {
		return err
	}
	var self string
	if u, err := user.Current(); err == nil {
		self = u.Username
	}
	for line := range bytes.Lines(out) {
		if fields := bytes.SplitN(line, []byte("|"), stateAt+2); len(fields) > stateAt {
			a.others[name] = a.others[name] || string(fields[userAt]) != self
			// An old record of a resize shows that the next one is no submission.
			submit, err := strconv.ParseInt(string(fields[submitAt]), 10, 64)
			if err == nil && submit < since.Unix() && string(fields[stateAt]) != "RESIZING" {
				continue
			}
		}
		key := maphash.Bytes(a.seed, line)
		if !a.last[key] && !a.latest[key] {
			if _, err := to.Write(line); err != nil {
				return err
			}
		}
		a.latest[key] = true
	}
	return nil
}

var privateJobs = regexp.MustCompile(`(?m)^PrivateData\s*=.*\bjobs\b`)

// Hidden returns a warning if the answers so far seem to lack other users' jobs, and else "". Slurm does not
// say when it hides any, and hides none from its operators.
func (a *Asker) Hidden(ctx context.Context) string {
	for asked, admin := range map[string]string{"squeue": "scontrol", "sacct": "sacctmgr"} {
		if a.others[asked] || os.Geteuid() == 0 {
			continue
		}
		if settings, _ := run(ctx, admin, "show", "config"); privateJobs.Match(settings) { // One that fails shows nothing.
			return "Slurm has PrivateData=jobs, and has shown only your own; for everyone's, run this as root or as one of its operators"
		}
	}
	return ""
}

// run returns what a command writes. The environment is freed of what would change its choice of jobs, or their spelling.
func run(ctx context.Context, name string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, commandTimeout, fmt.Errorf("%s did not answer within %v", name, commandTimeout))
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SACCT_") || strings.HasPrefix(v, "SQUEUE_") })
	cmd.Env = append(cmd.Env, "TZ=UTC0", "SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0")
	var complaint strings.Builder
	cmd.Stderr, cmd.WaitDelay = &complaint, time.Second
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%s failed: %s", name, cmp.Or(strings.Join(strings.Fields(complaint.String()), " "), err.Error()))
	}
	return out, nil
}
