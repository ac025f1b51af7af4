package submit

import (
	"context"
	"sync"

	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
	"google.golang.org/grpc"
)

// Prism takes a failed bundle for one that ended with no output, and starts the steps after it until
// it gets round to failing the job. A writer would then commit an empty or a partial result. So a
// worker on Prism runs no bundle after one has failed. This can go once Prism's FailBundle no longer
// advances the watermarks.

// failFastOption is the pipeline option that asks a job's workers for that.
const failFastOption = "jobstages_fail_fast"

// failFastKey marks the context of such a worker.
type failFastKey struct{}

func interceptControl(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := open(ctx, desc, conn, method, options...)
	if err != nil || desc.StreamName != "Control" {
		return stream, err
	}
	return &failFastControl{ClientStream: stream, critical: map[string]bool{}}, nil
}

// failFastControl is a worker's control stream, which drops the requests for bundles after a failure.
type failFastControl struct {
	grpc.ClientStream

	mu sync.Mutex
	// critical has the IDs of the unanswered requests whose error fails a bundle.
	critical map[string]bool
	failed   bool
}

// RecvMsg receives the next request that may run.
func (c *failFastControl) RecvMsg(request any) error {
	for {
		if err := c.ClientStream.RecvMsg(request); err != nil {
			return err
		}
		if c.admit(request.(*fnpb.InstructionRequest)) {
			return nil
		}
	}
}

func (c *failFastControl) admit(request *fnpb.InstructionRequest) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	isBundle := request.GetProcessBundle() != nil
	if isBundle || request.GetProcessBundleSplit() != nil {
		c.critical[request.GetInstructionId()] = true
	}
	return !isBundle || !c.failed
}

// SendMsg notes a failure before the runner learns of it.
func (c *failFastControl) SendMsg(message any) error {
	response := message.(*fnpb.InstructionResponse)
	c.mu.Lock()
	if c.critical[response.GetInstructionId()] && response.GetError() != "" {
		c.failed = true
	}
	delete(c.critical, response.GetInstructionId())
	c.mu.Unlock()
	return c.ClientStream.SendMsg(response)
}
