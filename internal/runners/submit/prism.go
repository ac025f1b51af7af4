package submit

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"

	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc"
	"google.golang.org/grpc/peer"
)

// sharedPrism returns the address of the Prism in this process, which serves until the process ends.
//
// Prism listens on every interface and runs any job that it is sent, so its sockets are bound to the
// loopback interface as soon as it has started. That can go once prism.Options takes an address.
var sharedPrism = sync.OnceValues(func() (string, error) {
	ctx := context.Background()
	client, err := prism.CreateJobServer(ctx, prism.Options{})
	if err != nil {
		return "", fmt.Errorf("starting Prism: %w", err)
	}
	var server peer.Peer // Only a call tells the port.
	if _, err := client.GetJobs(ctx, &jobpb.GetJobsRequest{}, grpc.Peer(&server)); err != nil {
		return "", fmt.Errorf("starting Prism: %w", err)
	}
	if err := restrictToLoopback(server.Addr.(*net.TCPAddr).Port); err != nil {
		return "", fmt.Errorf("cannot close Prism's port to other machines: %w", err)
	}
	return server.Addr.String(), nil
})

// restrictToLoopback cuts this process's listener on a port off from other machines, and with it the
// connections that it has accepted. A socket that cannot be restricted is shut down.
func restrictToLoopback(port int) error {
	sockets, err := socketsOn(port)
	for _, fd := range sockets {
		if refusal := bindToLoopback(fd); refusal != nil {
			err = errors.Join(refusal, unix.Shutdown(fd, unix.SHUT_RDWR))
		}
	}
	return err
}

// socketsOn returns this process's TCP sockets that have a local port. There is at least one.
func socketsOn(port int) ([]int, error) {
	open, err := os.ReadDir("/dev/fd")
	if err != nil {
		return nil, err
	}
	var sockets []int
	for _, file := range open {
		fd, _ := strconv.Atoi(file.Name())
		kind, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE)
		if kind == unix.SOCK_STREAM && localPort(fd) == port {
			sockets = append(sockets, fd)
		}
	}
	if len(sockets) == 0 {
		return nil, fmt.Errorf("this process has no socket on port %d", port)
	}
	return sockets, nil
}

func localPort(fd int) int {
	switch local, _ := unix.Getsockname(fd); local := local.(type) {
	case *unix.SockaddrInet4:
		return local.Port
	case *unix.SockaddrInet6:
		return local.Port
	}
	return 0
}
