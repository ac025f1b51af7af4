package submit_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
)

// listeners returns the address of each socket of this process that listens.
func listeners(t *testing.T) (addresses []unix.Sockaddr) {
	for fd := range 1024 {
		if accepts, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ACCEPTCONN); accepts != 0 {
			address, err := unix.Getsockname(fd)
			testenv.Must(t, err)
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// hang starts a job, and returns once its step runs. The job server, the pool and the worker are then all up.
func hang(t *testing.T, workers submit.Workers) {
	p, path := oneStep(t, stepFn{Hang: true})
	run, err := submit.Portable{Name: "hang", Workers: workers}.Start(t.Context(), p)
	testenv.Must(t, err)
	t.Cleanup(func() {
		defer run.Close()
		testenv.Must(t, run.Cancel(t.Context()))
	})
	awaitFile(t, path, true)
}

func TestTwoJobsOnPrismOpenNoSocket(t *testing.T) {
	before := testenv.Sockets(t, os.Getpid())
	hang(t, submit.Workers{})
	hang(t, submit.Workers{})
	if found := listeners(t); len(found) > 0 {
		t.Errorf("the process listens on %+v", found)
	}
	for _, socket := range testenv.Sockets(t, os.Getpid()) {
		if !slices.Contains(before, socket) {
			t.Errorf("the jobs opened %s", socket)
		}
	}
}

func TestAWorkerProcessComesThroughAPrivateFolder(t *testing.T) {
	// That of t.TempDir is too long for a socket's path.
	temp, err := os.MkdirTemp("", "a%b #") //nolint:usetesting // See above.
	testenv.Must(t, err)
	defer os.RemoveAll(temp)
	t.Run("running", func(t *testing.T) {
		t.TempDir() // This fixes where the step's file goes, before TMPDIR changes.
		t.Setenv("TMPDIR", temp)
		hang(t, submit.Workers{Type: "PROCESS"})
		var modes []string
		for _, address := range listeners(t) {
			socket, isUnix := address.(*unix.SockaddrUnix)
			if !isUnix || !strings.HasPrefix(socket.Name, temp) {
				t.Fatalf("the process listens on %+v", address)
			}
			folder, err := os.Stat(filepath.Dir(socket.Name))
			testenv.Must(t, err)
			modes = append(modes, folder.Mode().String())
		}
		if diff := cmp.Diff([]string{"drwx------"}, modes); diff != "" {
			t.Errorf("the sockets' folders (-want +got):\n%s", diff)
		}
	})
	if left, _ := os.ReadDir(temp); len(left)+len(listeners(t)) > 0 {
		t.Errorf("after the job, there are the files %v and the listeners %+v", left, listeners(t))
	}
}
