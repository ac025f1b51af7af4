// Package flink does through Flink's REST API what Beam's job server cannot:
// cancel a job, stop it with a savepoint, and tell how it fares.
package flink

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"example.com/jobstages/internal/sdk/fault"
)

const (
	requestTimeout = 15 * time.Second
	pollInterval   = 250 * time.Millisecond
)

// Cluster is the host:port of a JobManager's REST API.
type Cluster string

// Get returns the JSON answer at path.
func Get[T any](ctx context.Context, c Cluster, path string) (T, error) {
	return call[T](ctx, c, http.MethodGet, path, nil)
}

func call[T any](ctx context.Context, c Cluster, method, path string, params map[string]string) (out T, err error) {
	ctx, stop := context.WithTimeout(ctx, requestTimeout)
	defer stop()
	var body bytes.Buffer
	if params != nil {
		if err := json.NewEncoder(&body).Encode(params); err != nil {
			return out, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, "http://"+string(c)+path, &body)
	if err != nil {
		return out, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return out, fault.Errorf("no Flink REST API answers at %s ({flink_master})", c)
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		var refusal struct{ Errors []string }
		_ = json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&refusal)
		return out, fmt.Errorf("%s answered %s to %s: %s", c, resp.Status, path, rootCause(strings.Join(refusal.Errors, "\n")))
	}
	if err := json.NewDecoder(resp.Body).Decode(&out); err != nil {
		return out, fault.Errorf("%s is not Flink's REST API ({flink_master}): %w", c, err)
	}
	return out, nil
}

// The states in which a job stays.
const (
	Finished = "FINISHED"
	Canceled = "CANCELED"
	Failed   = "FAILED"
)

// Status is a job as the cluster lists it.
type Status struct {
	ID    string `json:"jid"`
	Name  string
	State string
	Tasks struct{ Total, Running int }
}

// Ended reports whether the job will run no more.
func (s Status) Ended() bool { return s.State == Finished || s.State == Canceled || s.State == Failed }

// Working reports whether every task has loaded its state and started its worker.
func (s Status) Working() bool {
	return s.State == "RUNNING" && s.Tasks.Total > 0 && s.Tasks.Running == s.Tasks.Total
}

// Jobs lists the running jobs and those that ended lately.
func (c Cluster) Jobs(ctx context.Context) ([]Status, error) {
	list, err := Get[struct{ Jobs []Status }](ctx, c, "/jobs/overview")
	return list.Jobs, err
}

// FreeSlots returns the number of slots that no job holds.
func (c Cluster) FreeSlots(ctx context.Context) (int, error) {
	overview, err := Get[struct {
		Free int `json:"slots-available"`
	}](ctx, c, "/overview")
	return overview.Free, err
}

// Incremental reports whether the cluster is set up for incremental checkpoints, which Beam has no option for.
func (c Cluster) Incremental(ctx context.Context) (bool, error) {
	settings, err := Get[[]struct{ Key, Value string }](ctx, c, "/jobmanager/config")
	for _, s := range settings {
		if s.Key == "execution.checkpointing.incremental" || s.Key == "state.backend.incremental" {
			return strings.EqualFold(s.Value, "true"), nil
		}
	}
	return false, err
}

// Job is one job on a cluster.
type Job struct {
	Cluster Cluster
	ID      string
}

func (j Job) path(rest string) string { return "/jobs/" + j.ID + rest }

// Page returns the address of the job in Flink's web UI.
func (j Job) Page() string { return fmt.Sprintf("http://%s/#/job/running/%s", j.Cluster, j.ID) }

// Status returns the job's state. The zero Status means that the cluster does not know the job.
func (j Job) Status(ctx context.Context) (Status, error) {
	jobs, err := j.Cluster.Jobs(ctx)
	for _, s := range jobs {
		if s.ID == j.ID {
			return s, nil
		}
	}
	return Status{}, err
}

// Running reports whether the cluster has the job, and it has not ended.
func (j Job) Running(ctx context.Context) (bool, error) {
	s, err := j.Status(ctx)
	return s.ID != "" && !s.Ended(), err
}

// Failures returns the stack traces of the job's latest failures, newest first.
func (j Job) Failures(ctx context.Context) ([]Failure, error) {
	answer, err := Get[struct{ ExceptionHistory struct{ Entries []Failure } }](ctx, j.Cluster, j.path("/exceptions"))
	return answer.ExceptionHistory.Entries, err
}

// Failure is one exception that restarted or ended a job.
type Failure struct {
	Timestamp  int64
	Stacktrace string
}

// Cause returns the message at the bottom of the failure, on one line.
func (f Failure) Cause() string { return rootCause(f.Stacktrace) }

func rootCause(trace string) string {
	const causedBy = "\nCaused by: "
	if i := strings.LastIndex(trace, causedBy); i >= 0 {
		trace = trace[i+len(causedBy):]
	}
	trace, _, _ = strings.Cut(trace, "\n\tat ")
	trace, _, _ = strings.Cut(trace, "\n\t... ")
	return strings.Join(strings.Fields(trace), " ")
}

// Flushed reports whether the end of time has reached every step, as it does
// when the source stops. Flink answers from metrics that it fetched when it was
// last asked, so the answer can be of any age unless the caller keeps asking.
func (j Job) Flushed(ctx context.Context) (bool, error) {
	type node struct {
		ID     string
		Inputs []struct{}
	}
	answer, err := Get[struct{ Plan struct{ Nodes []node } }](ctx, j.Cluster, j.path("/plan"))
	if err != nil {
		return false, err
	}
	for _, n := range answer.Plan.Nodes {
		if len(n.Inputs) == 0 {
			continue
		}
		marks, err := Get[[]struct{ Value string }](ctx, j.Cluster, j.path("/vertices/"+n.ID+"/watermarks"))
		if err != nil || len(marks) == 0 {
			return false, err
		}
		for _, mark := range marks {
			if mark.Value != strconv.FormatInt(math.MaxInt64, 10) {
				return false, nil
			}
		}
	}
	return len(answer.Plan.Nodes) > 0, nil
}

// Cancel ends the job, even if ctx has ended, and waits until it has.
func (j Job) Cancel(ctx context.Context) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), clusterTimeout)
	defer stop()
	_, err := call[struct{}](ctx, j.Cluster, http.MethodPatch, j.path("?mode=cancel"), nil)
	// Flink refuses to cancel a job that has ended by itself.
	if s, _ := j.Status(ctx); err == nil || s.Ended() {
		err = j.awaitEnd(ctx)
	}
	if err != nil {
		return fmt.Errorf("job %s may still be running, since cancelling it failed: %w", j.ID, err)
	}
	return nil
}

func (j Job) awaitEnd(ctx context.Context) error {
	return poll(ctx, func() (bool, error) {
		s, err := j.Status(ctx)
		return s.Ended() || s.ID == "", err
	})
}

// Stop ends the job with a savepoint in the folder at the URI dir, and returns its URI.
func (j Job) Stop(ctx context.Context, dir string) (string, error) { return j.stop(ctx, dir, false) }

// Finish ends a flushed job once all its steps have done their last work. Flink
// does that only by way of a savepoint, so one is written to dir and removed.
func (j Job) Finish(ctx context.Context, dir string) error {
	savepoint, err := j.stop(ctx, dir, true)
	if err != nil {
		return err
	}
	return j.Cluster.Discard(ctx, savepoint)
}

// Discard removes the savepoint at a URI.
func (c Cluster) Discard(ctx context.Context, savepoint string) error {
	_, err := operate(ctx, c, "/savepoint-disposal", "/savepoint-disposal/", map[string]string{"savepoint-path": savepoint})
	return err
}

func (j Job) stop(ctx context.Context, dir string, drain bool) (string, error) {
	savepoint, err := operate(ctx, j.Cluster, j.path("/stop"), j.path("/savepoints/"),
		map[string]string{"targetDirectory": dir, "drain": strconv.FormatBool(drain)})
	if err != nil {
		return "", err
	}
	return savepoint, j.awaitEnd(ctx)
}

// operate starts one of Flink's asynchronous operations and waits for its outcome.
func operate(ctx context.Context, c Cluster, path, statusPath string, params map[string]string) (location string, err error) {
	trigger, err := call[struct {
		ID string `json:"request-id"`
	}](ctx, c, http.MethodPost, path, params)
	if err != nil {
		return "", err
	}
	type outcome struct {
		Status    struct{ ID string }
		Operation struct {
			Location string
			Failure  struct {
				Trace string `json:"stack-trace"`
			} `json:"failure-cause"`
		}
	}
	err = poll(ctx, func() (bool, error) {
		o, err := Get[outcome](ctx, c, statusPath+trigger.ID)
		if trace := o.Operation.Failure.Trace; trace != "" {
			return false, fmt.Errorf("the savepoint failed: %s", rootCause(trace))
		}
		location = o.Operation.Location
		return o.Status.ID == "COMPLETED", err
	})
	return location, err
}

// poll calls done until it reports true or an error, or ctx ends.
func poll(ctx context.Context, done func() (bool, error)) error {
	for {
		ok, err := done()
		switch {
		case ok && err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		}
	}
}
