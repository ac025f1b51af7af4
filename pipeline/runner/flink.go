package runner

import (
	"context"
	"errors"
	"math"
	"net"
	"strconv"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/runners/flink"
	"example.com/jobstages/internal/runners/submit"
)

// arrivalTimeout bounds the wait for a submitted job to show on the cluster, once it is to be cancelled.
const arrivalTimeout = 30 * time.Second

func (r Runner) cluster() flink.Cluster {
	if r.FlinkMaster != "" {
		return flink.Cluster(r.FlinkMaster)
	}
	host, _, _ := net.SplitHostPort(r.Endpoint)
	return flink.Cluster(net.JoinHostPort(host, "8081"))
}

func (r Runner) flinkOptions(j Job) map[string]string {
	options := map[string]string{}
	if j.Streaming {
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
	case !r.Checkpointing():
		return 0 // It would start empty.
	case r.Can().InProcess:
		return 100 // If this process is killed, the job must not hold its slots for ever.
	}
	return math.MaxInt32
}

// executeOnFlink submits through Beam's job server, and then deals with Flink
// itself: the job server reports a job cancelled and leaves it running.
func (r Runner) executeOnFlink(ctx context.Context, p *beam.Pipeline, j Job) error {
	s := r.portable(j)
	s.Options = r.flinkOptions(j)
	var saved *savedState
	if j.Streaming {
		s.Rewrite = submit.PinIDs
	}
	if r.Checkpointing() {
		var err error
		if saved, err = r.openSavedState(ctx, j, s.Options); err != nil {
			return err
		}
	}
	if err := submit.Reach(ctx, r.Endpoint); err != nil {
		return err
	}

	cluster := r.cluster()
	before, err := cluster.Jobs(ctx)
	if err != nil {
		if j.Streaming || r.FlinkMaster != "" {
			return err
		}
		r.Notef("Ctrl-C will not cancel this job, since %v.", err)
		return s.Run(ctx, p)
	}
	if free, err := cluster.FreeSlots(ctx); err == nil && free < max(r.Parallelism, 1) {
		r.Notef("The cluster has %d free slots, too few: the job will wait for more.", free)
	}
	if saved != nil {
		if err := r.claimSavedState(ctx, saved); err != nil {
			return err
		}
	}

	run, err := s.Start(ctx, p)
	if err != nil {
		return err
	}
	defer run.Close()
	onFlink, err := arrival(ctx, run, cluster, s.Name, before)
	if onFlink.ID == "" {
		return err
	}
	r.Notef("Flink job: %s", onFlink.Page())

	if j.Streaming {
		return r.watchStream(ctx, onFlink, saved)
	}
	err = onFlink.Watch(ctx, r.note, nil)
	if ctx.Err() != nil {
		return errors.Join(ctx.Err(), onFlink.Abandon(ctx))
	}
	return err
}

// arrival returns the job once it is on the cluster. If it never shows there,
// the error is the job's outcome as the job server has it.
func arrival(ctx context.Context, run *submit.Running, cluster flink.Cluster, name string, before []flink.Status) (flink.Job, error) {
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
		return flink.Job{}, errors.Join(ctx.Err(), errors.New("the job may still be running, since it is not on the cluster at --flink_master "+string(cluster)))
	}
	return flink.Job{}, err
}

// watchStream stays with a stream until it has flushed, is stopped, or may be left.
func (r Runner) watchStream(ctx context.Context, onFlink flink.Job, saved *savedState) error {
	// Flink writes the savepoint that ends a flushed job here, and removes it.
	scratch := "file:///tmp"
	if saved != nil {
		scratch = saved.uri()
		if err := saved.remember(context.WithoutCancel(ctx), onFlink); err != nil {
			return errors.Join(err, onFlink.Abandon(ctx))
		}
	}

	flushed := false
	err := onFlink.Watch(ctx, r.note, func() bool {
		flushed, _ = onFlink.Flushed(ctx)
		return flushed || r.Detach
	})
	switch {
	case flushed:
		return onFlink.Finish(context.WithoutCancel(ctx), scratch)
	case ctx.Err() != nil && saved == nil:
		return errors.Join(ctx.Err(), onFlink.Abandon(ctx))
	case ctx.Err() != nil:
		return errors.Join(ctx.Err(), r.stopOnInterrupt(context.WithoutCancel(ctx), onFlink, saved))
	case err != nil:
		return err
	case r.Detach:
		r.Notef("The job is running. To stop it: jobstages stop --checkpoint_dir %s", shellWord(saved.dir))
	default:
		r.Notef("The job was stopped with a savepoint.")
	}
	return ErrNotWaited
}

func (r Runner) note(text string) { r.Notef("%s", text) }
