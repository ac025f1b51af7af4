//go:build flink || recovery

package systemtest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/runner/flink"
	"example.com/jobstages/internal/testenv"
)

// cluster is the tests' own, on free ports, so one from make flink-up is left alone.
type cluster struct {
	rest     flink.Cluster
	endpoint string
	state    string
	env      []string
}

var planCluster = sync.OnceValues(func() (*cluster, error) {
	c := &cluster{state: filepath.Join(scratch, "cluster")}
	c.env = append(os.Environ(), "FLINK_STATE="+c.state)
	addresses := map[string]string{}
	for _, name := range []string{"FLINK_REST_PORT", "FLINK_RPC_PORT", "BEAM_JOB_PORT"} {
		listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses[name] = listener.Addr().String()
		_, port, _ := net.SplitHostPort(addresses[name])
		c.env = append(c.env, name+"="+port)
	}
	c.rest, c.endpoint = flink.Cluster(addresses["FLINK_REST_PORT"]), addresses["BEAM_JOB_PORT"]
	atExit = append(atExit, func() { _ = c.script("down") })
	return c, nil
})

var clusterScript sync.Mutex

func (c *cluster) script(verb string) error {
	clusterScript.Lock()
	defer clusterScript.Unlock()
	cmd := exec.CommandContext(context.Background(), "../cluster/flink.sh", verb)
	cmd.Env = c.env
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("flink.sh %s: %w\n%s", verb, err, out)
	}
	return nil
}

// upCluster returns the cluster with all its processes running: 4 slots on 2 TaskManagers.
func upCluster(t *testing.T) *cluster {
	t.Helper()
	c, err := planCluster()
	testenv.Must(t, err)
	testenv.Must(t, c.script("up"))
	return c
}

// switchTo replaces the cluster with one of another version of Flink, until the test ends.
func (c *cluster) switchTo(t *testing.T, version string) {
	t.Helper()
	usual := c.env
	t.Cleanup(func() {
		c.env = usual
		testenv.Must(t, c.script("down"))
	})
	testenv.Must(t, c.script("down"))
	c.env = append(slices.Clone(usual), "FLINK_VERSION="+version)
	testenv.Must(t, c.script("up"))
	overview, err := flink.Get[map[string]any](t.Context(), c.rest, "/overview")
	if err != nil || overview["flink-version"] != version {
		t.Fatalf("the cluster says %v (%v), want version %s", overview, err, version)
	}
}

// start starts jobstages with these arguments and the flags that name the cluster.
// Its job is cancelled when the test ends.
func (c *cluster) start(t *testing.T, args ...string) *process {
	t.Helper()
	return c.startProgram(t, binary(t), args...)
}

func (c *cluster) startProgram(t *testing.T, program string, args ...string) *process {
	t.Helper()
	p := startCommand(t, program, append(args, "--runner", "flink", "--endpoint", c.endpoint, "--flink_master", string(c.rest))...)
	c.own(t, p)
	return p
}

var jobLine = regexp.MustCompile(`Flink job: \S+/([0-9a-f]{32})`)

func (c *cluster) own(t *testing.T, p *process) {
	t.Cleanup(func() {
		if m := jobLine.FindStringSubmatch(p.stderr.String()); m != nil {
			_ = flink.Job{Cluster: c.rest, ID: m[1]}.Cancel(t.Context())
		}
	})
}

// job returns the Flink job that p submits.
func (c *cluster) job(t *testing.T, p *process) flink.Job {
	t.Helper()
	await(t, "the job to reach Flink", func() bool { return p.hasEnded() || jobLine.MatchString(p.stderr.String()) })
	m := jobLine.FindStringSubmatch(p.stderr.String())
	if m == nil {
		t.Fatal("the command ended without a job on Flink")
	}
	return flink.Job{Cluster: c.rest, ID: m[1]}
}

// ask returns the REST API's answer at a path below the job's.
func ask[T any](t *testing.T, job flink.Job, path string) T {
	t.Helper()
	answer, err := flink.Get[T](t.Context(), job.Cluster, "/jobs/"+job.ID+path)
	testenv.Must(t, err)
	return answer
}

func status(t *testing.T, job flink.Job) flink.Status {
	t.Helper()
	s, err := job.Status(t.Context())
	testenv.Must(t, err)
	return s
}

// batchResult runs the main job on the cluster, and checks that Flink finished it with this output.
func batchResult(t *testing.T, c *cluster, want string, args ...string) (*process, flink.Job) {
	t.Helper()
	// The path is relative, and a PROCESS worker has another working directory.
	p := c.start(t, append(args, "--output", "result.txt")...).exits(0)
	if diff := cmp.Diff(want, testenv.ReadFile(t, filepath.Join(p.cmd.Dir, "result.txt"))); diff != "" {
		t.Errorf("result (-want +got):\n%s", diff)
	}
	job := c.job(t, p)
	if got := status(t, job).State; got != flink.Finished {
		t.Errorf("Flink has the job as %q", got)
	}
	return p, job
}
