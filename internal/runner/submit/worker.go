package submit

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/apache/beam/sdks/v2/go/container/tools"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/harness"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/harness/init" // --worker, --id: a worker that Beam's boot program starts
	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/grpcx"
)

// A runner starts a PROCESS worker with --id and --provision_endpoint, and
// expects Beam's boot program, which fetches the real worker. Answering that
// call here spares users building boot, and each start a copy of the binary.
var provisionEndpoint = flag.String("provision_endpoint", "", "Run as a PROCESS worker of the runner at this address.")

func init() {
	beam.RegisterInit(func() {
		if *provisionEndpoint == "" {
			return
		}
		id := strings.Trim(flag.Lookup("id").Value.String(), "'") // Prism quotes it for a shell that it does not use.
		if err := serveAsProcess(context.Background(), id); err != nil {
			fmt.Fprintln(os.Stderr, "worker:", err)
			os.Exit(1)
		}
		os.Exit(0)
	})
}

func serveAsProcess(ctx context.Context, id string) error {
	info, err := provision(ctx, id, *provisionEndpoint)
	if err != nil {
		return err
	}
	runtime.GlobalOptions.Import(WorkerOptions())
	return work(ctx, id, info.GetLoggingEndpoint().GetUrl(), info.GetControlEndpoint().GetUrl(), info)
}

func provision(ctx context.Context, id, endpoint string) (*fnpb.ProvisionInfo, error) {
	return tools.ProvisionInfo(grpcx.WriteWorkerID(ctx, id), endpoint)
}

// work runs bundles until the runner hangs up or ctx ends.
func work(ctx context.Context, id, logging, control string, info *fnpb.ProvisionInfo) error {
	ctx, stop := context.WithCancel(grpcx.WriteWorkerID(ctx, id))
	defer stop()
	if info.GetPipelineOptions().GetFields()[optionKey(failFastOption)].GetBoolValue() {
		ctx = context.WithValue(ctx, failFastKey{}, true)
	}
	return harness.MainWithOptions(ctx, logging, control, harness.Options{
		StatusEndpoint:     info.GetStatusEndpoint().GetUrl(),
		RunnerCapabilities: info.GetRunnerCapabilities(),
	})
}
