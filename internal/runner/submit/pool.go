package submit

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
	"google.golang.org/grpc"

	"example.com/jobstages/internal/runner/prism"
)

// pool runs a job's LOOPBACK workers as goroutines. Beam's own pool refuses a
// worker ID that it has seen, and every Flink TaskManager counts from the same one.
type pool struct {
	fnpb.UnimplementedBeamFnExternalWorkerPoolServer

	address string
	server  *grpc.Server
	ctx     context.Context // the workers', which outlive the request that starts them
	cancel  context.CancelFunc
	called  atomic.Bool
}

// startPool listens in memory for this process's Prism. A runner outside can reach only a port.
func startPool(ctx context.Context, ownPrism bool) (_ *pool, err error) {
	var listener net.Listener
	if ownPrism {
		listener, err = prism.Listen()
	} else {
		listener, err = new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, fmt.Errorf("starting the workers' pool: %w", err)
	}
	p := &pool{address: listener.Addr().String(), server: grpc.NewServer()}
	p.ctx, p.cancel = context.WithCancel(context.WithoutCancel(ctx))
	fnpb.RegisterBeamFnExternalWorkerPoolServer(p.server, p)
	go func() { _ = p.server.Serve(listener) }()
	return p, nil
}

// StartWorker starts a worker, which runs until the runner hangs up or the pool closes.
func (p *pool) StartWorker(_ context.Context, req *fnpb.StartWorkerRequest) (*fnpb.StartWorkerResponse, error) {
	p.called.Store(true)
	go func() {
		info, err := provision(p.ctx, req.GetWorkerId(), req.GetProvisionEndpoint().GetUrl())
		if err == nil {
			err = work(p.ctx, req.GetWorkerId(), req.GetLoggingEndpoint().GetUrl(), req.GetControlEndpoint().GetUrl(), info)
		}
		log.Debugf(p.ctx, "worker %s ended: %v", req.GetWorkerId(), err)
	}()
	return &fnpb.StartWorkerResponse{}, nil
}

// StopWorker does nothing: an ID may name several workers, and each ends when its runner hangs up.
func (p *pool) StopWorker(context.Context, *fnpb.StopWorkerRequest) (*fnpb.StopWorkerResponse, error) {
	return &fnpb.StopWorkerResponse{}, nil
}

func (p *pool) close() {
	p.cancel()
	if p.called.Load() {
		p.server.GracefulStop()
		return
	}
	// Prism asks for a worker even for a job that is cancelled at once, and
	// panics if nobody answers.
	time.AfterFunc(time.Minute, p.server.GracefulStop)
}
