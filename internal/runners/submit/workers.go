package submit

import (
	"cmp"
	"context"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
	"google.golang.org/protobuf/encoding/protojson"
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
	// Type is Beam's --environment_type, in either case. Empty means LOOPBACK.
	Type string
	// Config is Beam's --environment_config. For PROCESS, empty means this
	// program, at the path that it has here.
	Config string
	// Binary is the program to send to Beam's boot program. Empty means this one.
	Binary string
}

// Kind returns Type in its one spelling.
func (w Workers) Kind() string { return cmp.Or(strings.ToUpper(w.Type), loopback) }

// InProcess reports whether the workers are goroutines of this process.
func (w Workers) InProcess() bool { return w.Kind() == loopback }

// Check reports settings that cannot work, by the names of their flags.
func (w Workers) Check() error {
	switch w.Kind() {
	case loopback:
		if w.Config != "" || w.Binary != "" {
			return errors.New("LOOPBACK workers run in this process, so --environment_config and --worker_binary need another --environment_type")
		}
	case process:
		var payload pipepb.ProcessPayload
		if w.Config != "" && (protojson.Unmarshal([]byte(w.Config), &payload) != nil || payload.GetCommand() == "") {
			return errors.New(`--environment_config for PROCESS workers must be JSON such as {"command": "/opt/beam/boot"}`)
		}
	case external:
		if w.Config == "" {
			return errors.New("EXTERNAL workers need the worker pool's host:port in --environment_config")
		}
	case docker:
	default:
		return fmt.Errorf("--environment_type %q is not one of LOOPBACK, PROCESS, DOCKER and EXTERNAL", w.Type)
	}
	return nil
}

// model returns p bound to these workers, and the binary to send along, if any.
func (w Workers) model(ctx context.Context, p *beam.Pipeline, pool *pool) (_ *pipepb.Pipeline, binary string, err error) {
	urn, config := graphx.URNEnvExternal, w.Config
	switch w.Kind() {
	case loopback:
		config = pool.address
	case process:
		urn = graphx.URNEnvProcess
		if binary, err = absoluteOrSelf(w.Binary); err == nil && config == "" {
			config, err = commandConfig(binary)
			binary = ""
		}
	case docker:
		urn, config = graphx.URNEnvDocker, cmp.Or(config, core.DefaultDockerImage)
		binary, err = LinuxWorker(w.Binary)
	case external:
		binary, err = LinuxWorker(w.Binary)
	}
	if err != nil {
		return nil, "", err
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

func commandConfig(command string) (string, error) {
	config, err := json.Marshal(map[string]string{"command": command})
	return string(config), err
}

func absoluteOrSelf(path string) (string, error) {
	if path == "" {
		return os.Executable()
	}
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("--worker_binary: %w", err)
	}
	return filepath.Abs(path)
}

// LinuxWorker returns the program to run in Beam's container: the one at path,
// or without a path this one, if it was built for such a machine.
func LinuxWorker(path string) (string, error) {
	const how = "take the linux-amd64 archive of this release, or build one with CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go build ./cmd/jobstages"
	if path == "" && (runtime.GOOS != "linux" || runtime.GOARCH != "amd64") {
		return "", fmt.Errorf("this %s-%s binary cannot be the Linux worker, so give one in --worker_binary: %s", runtime.GOOS, runtime.GOARCH, how)
	}
	binary, err := absoluteOrSelf(path)
	if err != nil {
		return "", err
	}
	file, err := elf.Open(binary)
	if err != nil {
		return "", fmt.Errorf("--worker_binary %s is not a Linux program: %s", path, how)
	}
	return binary, file.Close()
}
