package submit_test

import (
	"errors"
	"net/netip"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/jobstages/internal/runners/submit"
	"example.com/jobstages/internal/testenv"
)

// The job server, with the services for workers, and the worker pool are all up while a step runs.
func TestAJobOnPrismListensOnLoopbackAlone(t *testing.T) {
	p, path := oneStep(t, stepFn{Hang: true})
	run, err := submit.Portable{Name: "ports"}.Start(t.Context(), p)
	testenv.Must(t, err)
	defer run.Close()
	awaitFile(t, path, true)

	var byAddress, byDevice int
	for fd := range 1024 {
		if accepts, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ACCEPTCONN); accepts == 0 {
			continue
		}
		local, noAddress := unix.Getsockname(fd)
		device, noDevice := unix.GetsockoptString(fd, unix.SOL_SOCKET, unix.SO_BINDTODEVICE)
		v4, isV4 := local.(*unix.SockaddrInet4)
		switch {
		case errors.Join(noAddress, noDevice) != nil: // An earlier test's pool has just closed.
		case isV4 && netip.AddrFrom4(v4.Addr).IsLoopback():
			byAddress++
		case device == "lo":
			byDevice++
		default:
			t.Errorf("other machines can reach %+v", local)
		}
	}
	if byAddress == 0 || byDevice != 1 {
		t.Errorf("%d listeners have a loopback address and %d its device; want the pool's and Prism's", byAddress, byDevice)
	}
	testenv.Must(t, run.Cancel(t.Context()))
}
