package submit_test

import (
	"net/netip"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
)

// The job server, with the services for workers, and the worker pool are all up while a step runs.
func TestAJobOnPrismListensOnLoopbackAlone(t *testing.T) {
	p, path := oneStep(t, stepFn{Hang: true})
	run, err := submit.Portable{Name: "ports"}.Start(t.Context(), p)
	testenv.Must(t, err)
	defer run.Close()
	awaitFile(t, path, true)

	listeners := 0
	for fd := range 1024 {
		if accepts, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ACCEPTCONN); accepts == 0 {
			continue
		}
		local, err := unix.Getsockname(fd)
		if err != nil {
			continue // An earlier test's pool has just closed.
		}
		listeners++
		if v4, isV4 := local.(*unix.SockaddrInet4); !isV4 || !netip.AddrFrom4(v4.Addr).IsLoopback() {
			t.Errorf("other machines can reach %+v", local)
		}
	}
	if listeners < 2 {
		t.Errorf("%d listeners were found; want the pool's and Prism's", listeners)
	}
	testenv.Must(t, run.Cancel(t.Context()))
}
