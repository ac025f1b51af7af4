package main

import (
	"context"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/grpcx"
	"google.golang.org/grpc"
)

// The test's Prism is at --endpoint alone, and not at the port that it names to its workers.
func init() {
	grpcx.Dial = func(ctx context.Context, _ string, timeout time.Duration) (*grpc.ClientConn, error) {
		return grpcx.DefaultDial(ctx, *jobopts.Endpoint, timeout)
	}
}
