package submit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/protobuf/types/known/structpb"

	"example.com/jobstages/internal/runner/prism"
)

const (
	connectTimeout = 5 * time.Second
	cancelTimeout  = 20 * time.Second
)

// Portable is a job for a runner that speaks Beam's job API: Prism or Flink.
type Portable struct {
	Name string
	// Endpoint is the job server's host:port. If empty, the job runs on a Prism
	// inside this process, which all such jobs share, and no port stays open.
	Endpoint string
	Workers  Workers
	// Retries means that the runner runs failed work again, as Flink does. Otherwise the first
	// failure is the end of all work.
	Retries bool
	// Options are pipeline options by their plain names, such as "parallelism".
	Options     map[string]string
	Experiments []string
	// Rewrite, if set, may change the pipeline just before it is sent.
	Rewrite func(*pipepb.Pipeline) error
}

// Run runs p and waits for its end. If ctx ends first, it cancels the job.
func (j Portable) Run(ctx context.Context, p *beam.Pipeline) error {
	run, err := j.Start(ctx, p)
	if err != nil {
		return err
	}
	defer run.Close()
	err = run.Wait(ctx)
	if ctx.Err() == nil {
		return err
	}
	if run.pool != nil {
		// Prism fails the bundles of a cancelled job, and might then start the steps after them.
		run.pool.cancel()
	}
	return errors.Join(ctx.Err(), run.Cancel(ctx))
}

// Running is a job that a job server has accepted.
type Running struct {
	id     string
	client jobpb.JobServiceClient
	conn   *grpc.ClientConn
	pool   *pool         // nil unless the workers run in this process
	socket *prism.Socket // nil unless they are other processes, and Prism runs in this one
}

// Start submits p. The caller must Close the result.
func (j Portable) Start(ctx context.Context, p *beam.Pipeline) (_ *Running, err error) {
	r := &Running{}
	defer func() {
		if err != nil {
			r.Close()
		}
	}()
	ownPrism := j.Endpoint == ""
	if ownPrism {
		if j.Endpoint, err = prism.Target(); err != nil {
			return nil, err
		}
		ctx = context.WithValue(ctx, prismKey{}, j.Endpoint)
	}
	if r.conn, err = connect(ctx, j.Endpoint); err != nil {
		return nil, err
	}
	r.client = jobpb.NewJobServiceClient(r.conn)
	switch {
	case j.Workers.InProcess():
		r.pool, err = startPool(ctx, ownPrism)
	case ownPrism:
		r.socket, err = prism.OpenSocket(ctx)
	}
	if err != nil {
		return nil, err
	}
	model, binary, err := j.Workers.model(ctx, p, r)
	if err != nil {
		return nil, err
	}
	if j.Rewrite != nil {
		if err := j.Rewrite(model); err != nil {
			return nil, err
		}
	}

	prepared, err := r.client.Prepare(ctx, &jobpb.PrepareJobRequest{JobName: j.Name, Pipeline: model, PipelineOptions: j.options()})
	if err != nil {
		return nil, fmt.Errorf("the job server refused the job: %w", err)
	}
	token, err := runnerlib.Stage(ctx, prepared.GetPreparationId(), prepared.GetArtifactStagingEndpoint().GetUrl(), binary, prepared.GetStagingSessionToken())
	if err != nil {
		return nil, fmt.Errorf("sending the worker to the job server: %w", err)
	}
	// Once sent, this request must be waited for: only its answer names the job to cancel.
	submitCtx, stop := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer stop()
	if r.id, err = runnerlib.Submit(submitCtx, r.client, prepared.GetPreparationId(), token); err != nil {
		return nil, err
	}
	return r, nil
}

func optionKey(name string) string { return "beam:option:" + name + ":v1" }

func (j Portable) options() *structpb.Struct {
	fields := map[string]*structpb.Value{}
	set := func(name string, v *structpb.Value) { fields[optionKey(name)] = v }
	for name, value := range j.Options {
		set(name, structpb.NewStringValue(value))
	}
	set("app_name", structpb.NewStringValue(j.Name))
	set("job_name", structpb.NewStringValue(j.Name))
	if !j.Retries {
		set(failFastOption, structpb.NewBoolValue(true))
	}

	experiments := &structpb.ListValue{}
	for _, e := range append([]string{"beam_fn_api"}, j.Experiments...) {
		experiments.Values = append(experiments.Values, structpb.NewStringValue(e))
	}
	set("experiments", structpb.NewListValue(experiments))

	goOptions := map[string]*structpb.Value{}
	for name, value := range WorkerOptions().Options {
		goOptions[name] = structpb.NewStringValue(value)
	}
	set("go_options", structpb.NewStructValue(&structpb.Struct{Fields: map[string]*structpb.Value{
		"options": structpb.NewStructValue(&structpb.Struct{Fields: goOptions}),
	}}))
	return &structpb.Struct{Fields: fields}
}

// Wait returns when the job or ctx has ended. The error of a failed job holds
// all that the runner said of it.
func (r *Running) Wait(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stream, err := r.client.GetMessageStream(ctx, &jobpb.JobMessagesRequest{JobId: r.id})
	var state jobpb.JobState_Enum
	var causes []string
	for err == nil {
		var msg *jobpb.JobMessagesResponse
		msg, err = stream.Recv()
		if event := msg.GetStateResponse(); event != nil {
			state = event.GetState()
			log.Infof(ctx, "job %s is %v", r.id, state)
		}
		if m := msg.GetMessageResponse(); m != nil {
			log.Info(ctx, m.GetMessageText())
			if m.GetImportance() == jobpb.JobMessage_JOB_MESSAGE_ERROR {
				causes = append(causes, m.GetMessageText())
			}
		}
		switch {
		case state == jobpb.JobState_DONE:
			return nil
		case state == jobpb.JobState_CANCELLED:
			return ErrCancelled
		// Flink gives the cause before the state, Prism after it.
		case state == jobpb.JobState_FAILED && (len(causes) > 0 || err != nil):
			return fmt.Errorf("the job failed: %s", strings.Join(causes, "\n"))
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("the job server stopped reporting, with the job in state %v", state)
	}
	return fmt.Errorf("lost the job server, and the job may still be running: %w", err)
}

// Cancel asks the job server to end the job, even if ctx has ended.
func (r *Running) Cancel(ctx context.Context) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer stop()
	if _, err := r.client.Cancel(ctx, &jobpb.CancelJobRequest{JobId: r.id}); err != nil {
		return fmt.Errorf("the job may still be running, since cancelling it failed: %w", err)
	}
	return nil
}

// Close lets go of the job, and ends its workers if they run in this process.
func (r *Running) Close() {
	if r.pool != nil {
		r.pool.close()
	}
	if r.socket != nil {
		_ = r.socket.Close()
	}
	if r.conn != nil {
		_ = r.conn.Close()
	}
}

// Reach reports whether a job server answers at endpoint.
func Reach(ctx context.Context, endpoint string) error {
	conn, err := connect(ctx, endpoint)
	if err != nil {
		return err
	}
	return conn.Close()
}

// connect gives up at the first refusal, where Beam would try for two minutes.
func connect(ctx context.Context, endpoint string) (*grpc.ClientConn, error) {
	conn, err := newClient(endpoint)
	if err != nil {
		return nil, fmt.Errorf("endpoint %s: %w", endpoint, err)
	}
	waiting, stop := context.WithTimeout(ctx, connectTimeout)
	defer stop()
	conn.Connect()
	for state := conn.GetState(); state != connectivity.Ready; state = conn.GetState() {
		if state == connectivity.TransientFailure || !conn.WaitForStateChange(waiting, state) {
			_ = conn.Close()
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			return nil, fmt.Errorf("no Beam job server answers at %s", endpoint)
		}
	}
	return conn, nil
}
