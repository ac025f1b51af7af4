package submit

import (
	"cmp"
	"context"
	"math"
	"os"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/grpcx"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// prismVariable is the environment variable that gives a worker process the gRPC target of its launcher's Prism.
const prismVariable = "JOBSTAGES_PRISM"

// prismKey holds that target in the context of a job on this process's Prism, and so in those of its workers.
// The address that Prism names would not do as the key: a job server outside may come to have it.
type prismKey struct{}

// grpcx.Dial is Beam's hook into the connections of a worker and of staging. Those of other jobs stay as they were.
func init() {
	usual, launchers := grpcx.Dial, os.Getenv(prismVariable)
	grpcx.Dial = func(ctx context.Context, endpoint string, timeout time.Duration) (*grpc.ClientConn, error) {
		own, _ := ctx.Value(prismKey{}).(string)
		endpoint = cmp.Or(own, launchers, endpoint)
		if ctx.Value(failFastKey{}) == nil {
			return usual(ctx, endpoint, timeout)
		}
		return newClient(endpoint, grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)), grpc.WithStreamInterceptor(interceptControl))
	}
}

// newClient takes a host:port or a gRPC target.
func newClient(endpoint string, options ...grpc.DialOption) (*grpc.ClientConn, error) {
	if !strings.Contains(endpoint, "://") {
		endpoint = "passthrough:///" + endpoint
	}
	return grpc.NewClient(endpoint, append(options, grpc.WithTransportCredentials(insecure.NewCredentials()))...)
}
