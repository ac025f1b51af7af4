package submit

import (
	"cmp"
	"context"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
	"google.golang.org/protobuf/encoding/protojson"

	"example.com/jobstages/internal/sdk/fault"
)

// Beam's kinds of worker.
const (
	loopback = "LOOPBACK"
	process  = "PROCESS"
	docker   = "DOCKER"
	external = "EXTERNAL"
)

// Workers says where a portable job's Go code runs.
type Workers struct {
	// Type is Beam's environment type, in either case. Empty means LOOPBACK.
	Type string
	// Config is Beam's environment config. For PROCESS, empty means this
	// program, at the path that it has here.
	Config string
	// Binary is the program to send to Beam's boot program. Empty means this one.
	Binary string
}

// Kind returns Type in its one spelling.
func (w Workers) Kind() string { return cmp.Or(strings.ToUpper(w.Type), loopback) }

// InProcess reports whether the workers are goroutines of this process.
func (w Workers) InProcess() bool { return w.Kind() == loopback }

// Check reports settings that cannot work. It looks at no file.
func (w Workers) Check() error {
	switch w.Kind() {
	case loopback:
		if w.Config != "" || w.Binary != "" {
			return fault.Errorf("LOOPBACK workers run in this process, so {environment_config} and {worker_binary} need another {environment_type}")
		}
	case process:
		var payload pipepb.ProcessPayload
		if w.Config != "" && (protojson.Unmarshal([]byte(w.Config), &payload) != nil || payload.GetCommand() == "") {
			return fault.Errorf("{environment_config} for PROCESS workers must be JSON such as %s", `{"command": "/opt/beam/boot"}`)
		}
	case external:
		if w.Config == "" {
			return fault.Errorf("EXTERNAL workers need the worker pool's host:port in {environment_config}")
		}
	case docker:
	default:
		return fault.Errorf("{environment_type} %q is not one of LOOPBACK, PROCESS, DOCKER and EXTERNAL", w.Type)
	}
	return nil
}

// NeedPort reports whether the workers start as another program than this, which can reach a runner by its port alone.
func (w Workers) NeedPort() bool { return w.Kind() == docker || w.Config != "" }

// Program returns the path of what the workers run, or "" if they are goroutines.
func (w Workers) Program() (string, error) {
	switch w.Kind() {
	case loopback:
		return "", nil
	case process:
		return absoluteOrSelf(w.Binary)
	}
	if w.Binary == "" {
		return linuxProgram("", "amd64", "the usual container")
	}
	return linuxProgram(w.Binary, "", "a container")
}

// model returns p bound to these workers, and the binary to send along, if any.
func (w Workers) model(ctx context.Context, p *beam.Pipeline, r *Running) (_ *pipepb.Pipeline, binary string, err error) {
	if binary, err = w.Program(); err != nil {
		return nil, "", err
	}
	urn, config := graphx.URNEnvExternal, w.Config
	switch w.Kind() {
	case loopback:
		config = r.pool.address
	case process:
		urn = graphx.URNEnvProcess
		if config == "" {
			payload := &pipepb.ProcessPayload{Command: binary}
			if r.socket != nil {
				payload.Env = map[string]string{prismVariable: r.socket.Target()}
			}
			config, binary = protojson.Format(payload), ""
		}
	case docker:
		urn, config = graphx.URNEnvDocker, cmp.Or(config, core.DefaultDockerImage)
	}
	model, err := marshal(ctx, p, urn, config)
	if err != nil {
		return nil, "", err
	}
	if binary != "" {
		return model, binary, runnerlib.UpdateGoEnvironmentWorker(binary, model)
	}
	for _, env := range model.GetComponents().GetEnvironments() {
		env.Dependencies = nil
	}
	return model, "", nil
}
