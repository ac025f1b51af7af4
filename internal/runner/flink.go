package runner

import (
	"context"
	"errors"
	"maps"
	"math"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/runner/flink"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/sdk/fault"
	config "example.com/jobstages/pipeline/runner"
)

const (
	// arrivalTimeout bounds the wait for a submitted job to show on the cluster, once it is to be cancelled.
	arrivalTimeout = 30 * time.Second
	// answerTimeout is how long a cluster may take to say whether an earlier job still runs.
	answerTimeout = 15 * time.Second
)

func (r Runner) cluster() flink.Cluster {
	if r.FlinkMaster != "" {
		return flink.Cluster(r.FlinkMaster)
	}
	host, _, _ := net.SplitHostPort(r.Endpoint)
	return flink.Cluster(net.JoinHostPort(host, "8081"))
}

func (r Runner) flinkOptions(j Job) map[string]string {
	options := map[string]string{}
	if j.isStream() {
		options = map[string]string{
			"streaming":       "true",
			"max_parallelism": strconv.Itoa(maxParallelism),
			// Once Impulse has finished, Flink takes no checkpoint of the step after
			// it, and resumes the source in a busy loop. So a stream never ends by itself.
			"shutdown_sources_after_idle_ms": strconv.FormatInt(math.MaxInt64, 10),
			// Impulse has no fixed ID, and the one that Flink works out for it depends
			// on whether it is chained, as it is at parallelism 1 alone.
			"operator_chaining": "false",
			// The source resumes, and watermarks move, only between bundles.
			"max_bundle_time_mills":              "200",
			"finish_bundle_before_checkpointing": "true",
			"number_of_execution_retries":        strconv.Itoa(r.restarts()),
			"execution_retry_delay":              "2000",
		}
	}
	if r.Parallelism > 0 {
		options["parallelism"] = strconv.Itoa(r.Parallelism)
	}
	return options
}

// restarts returns how often Flink may restart a stream.
func (r Runner) restarts() int {
	switch {
	case !r.checkpointing():
		return 0 // It would start empty.
	case r.Can().InProcess:
		return 100 // If this process is killed, the job must not hold its slots for ever.
	}
	return math.MaxInt32
}

// executeOnFlink submits through Beam's job server, and then deals with Flink
// itself: the job server reports a job cancelled and leaves it running.
func (s *Submission) executeOnFlink(ctx context.Context, p *beam.Pipeline) error {
	portable := s.portable()
	portable.Options = s.flinkOptions(s.job)
	if s.job.isStream() {
		portable.Rewrite = submit.PinIDs
	}
	before, err := s.cluster().Jobs(ctx)
	switch {
	case err != nil && (s.job.isStream() || s.FlinkMaster != ""):
		return err
	case err != nil:
		s.Notef("Ctrl-C will not cancel this job, since %s.", fault.Of(err).AsFlags())
		return portable.Run(ctx, p)
	}
	s.warnOfCluster(ctx)
	if s.saved != nil {
		if err := s.saved.claim(ctx); err != nil {
			return err
		}
		maps.Copy(portable.Options, s.saved.flinkOptions(s.Checkpoints))
	}
	if s.saved.restores() {
		s.progressf("Restoring from %s.", s.saved.restoreFrom)
	}

	run, err := portable.Start(ctx, p)
	if err != nil {
		return err
	}
	defer run.Close()
	s.onFlink, err = awaitArrival(ctx, run, s.cluster(), portable.Name, before)
	if s.onFlink.ID == "" {
		if ctx.Err() != nil {
			return err
		}
		// A snapshot whose _metadata Flink cannot read fails the job before it shows.
		return s.saved.withSnapshot(err)
	}
	s.progressf("Flink job: %s", s.onFlink.Page())

	if s.job.isStream() {
		return s.watchStream(ctx)
	}
	err = s.onFlink.Watch(ctx, s.job.Link, s.noteRestart, nil)
	if ctx.Err() != nil {
		return errors.Join(ctx.Err(), s.onFlink.Cancel(ctx))
	}
	return err
}

// Running reports whether Flink still runs a job that was started on the cluster at master. It also asks
// r's own cluster, which may be the same at a new address. An error means that master did not answer.
func (r Runner) Running(ctx context.Context, master, id string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var moved bool
	var asking sync.WaitGroup
	if r.name() == config.Flink {
		asking.Go(func() { moved, _ = flink.Job{Cluster: r.cluster(), ID: id}.Running(ctx) })
	}
	running, err := flink.Job{Cluster: flink.Cluster(master), ID: id}.Running(ctx)
	asking.Wait()
	return running || moved, err
}

// warnOfCluster reports what will hamper a job without keeping it from starting.
func (s *Submission) warnOfCluster(ctx context.Context) {
	if free, err := s.cluster().FreeSlots(ctx); err == nil && free < max(s.Parallelism, 1) {
		s.Notef("The cluster has %d free slots, too few: the job will wait for more.", free)
	}
	if s.saved == nil {
		return
	}
	if s.saved.unreachable != "" {
		s.Notef("Flink at %s, where the earlier job ran, does not answer. That job is taken to have ended.", s.saved.unreachable)
	}
	if stateBackends[s.Checkpoints.StateBackend] == "rocksdb" {
		if incremental, err := s.cluster().Incremental(ctx); err == nil && !incremental {
			s.Notef("Every checkpoint will be a full one: set execution.checkpointing.incremental to true in the cluster's configuration.")
		}
	}
}

func (r Runner) noteRestart(cause string) { r.Notef("Flink is recovering from a failure: %s", cause) }

// awaitArrival returns the job once it is on the cluster. If it never shows there,
// the error is the job's outcome as the job server has it.
func awaitArrival(ctx context.Context, run *submit.Running, cluster flink.Cluster, name string, before []flink.Status) (flink.Job, error) {
	// The end of ctx does not end the search: only a job that is found can be cancelled.
	search, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(arrivalTimeout, stop) })()
	outcome := make(chan error, 1)
	go func() {
		outcome <- run.Wait(search)
		stop()
	}()
	if found, err := cluster.Await(search, name, before); err == nil {
		return found, nil
	}
	err := <-outcome
	if ctx.Err() != nil && err != nil {
		return flink.Job{}, errors.Join(ctx.Err(), fault.Errorf("the job may still be running, since it is not on the cluster at {flink_master} %s", cluster))
	}
	return flink.Job{}, err
}
