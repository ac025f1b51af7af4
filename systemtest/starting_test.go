//go:build flink

package systemtest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/container/tools"
	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/grpcx"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"example.com/jobstages/internal/testenv"
)

// A worker connects, is given a bundle, and only then opens its data channel. Beam's Java side
// waits three minutes for that channel, even from a worker that has hung up. The moment is too short
// to hit with a signal, so the test plays the first worker. When it passes without cluster/Patch.java's
// change, that can go.
func TestWorkerLostWhileItStarts(t *testing.T) {
	c, dir := upCluster(t), t.TempDir()
	call := filepath.Join(dir, "call")
	script := testenv.WriteFile(t, dir, "worker.sh", fmt.Sprintf(`#!/bin/sh
mkdir %[1]q.first 2>/dev/null || exec %[2]q "$@"
echo "$@" >%[1]q.part && mv %[1]q.part %[1]q
exec sleep 200
`, call, binary(t)))
	testenv.Must(t, os.Chmod(script, 0o700))
	output := filepath.Join(dir, "result.txt")
	p := c.start(t, "--trace", testenv.Testdata(t, "rules"), "--output", output,
		"--environment_type", "PROCESS", "--environment_config", fmt.Sprintf(`{"command": %q}`, script))

	await(t, "a worker to be started", func() bool { _, err := os.Stat(call); return err == nil })
	flag := func(name string) string {
		return regexp.MustCompile(`--` + name + `=(\S+)`).FindStringSubmatch(testenv.ReadFile(t, call))[1]
	}
	ctx := grpcx.WriteWorkerID(t.Context(), flag("id"))
	info, err := tools.ProvisionInfo(ctx, flag("provision_endpoint"))
	testenv.Must(t, err)
	conn, err := grpc.NewClient("passthrough:///"+info.GetControlEndpoint().GetUrl(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	testenv.Must(t, err)
	control, err := fnpb.NewBeamFnControlClient(conn).Control(ctx)
	testenv.Must(t, err)
	_, err = control.Recv()
	testenv.Must(t, err)
	testenv.Must(t, conn.Close())

	p.exits(0, "Flink is recovering from a failure")
	if strings.Contains(p.stderr.String(), "TimeoutException") {
		t.Error("Flink waited the lost worker out")
	}
	if testenv.ReadFile(t, output) != testenv.ReadFile(t, testenv.Testdata(t, "rules/expected.txt")) {
		t.Error("the result is wrong")
	}
}
