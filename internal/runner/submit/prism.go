package submit

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"unsafe"

	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism" // It brings the functions that are linked to below.

	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism" // for the functions linked below
)

// Prism listens on every interface, runs any job that it is sent, and has no
// setting against that. Its public constructor starts to serve at once, so a
// socket option set afterwards would not turn away a peer that had already
// connected. These are the constructor's own steps, which Beam keeps internal:
// between them, Prism gets another listener. They can go once prism.Options
// takes an address.

//go:linkname newPrismServer github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism/internal/jobservices.NewServer
func newPrismServer(port int, run func(job unsafe.Pointer)) *prismServer

//go:linkname runPrismJob github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism/internal.RunPipeline
func runPrismJob(job unsafe.Pointer)

//go:linkname servePrism github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism/internal/jobservices.(*Server).Serve
func servePrism(*prismServer)

// prismServer is the start of Beam's jobservices.Server. Jobs, artifacts and
// workers all come through its one listener.
type prismServer struct {
	listener net.Listener
}

// PrismEndpoint returns the address of the one Prism in this process, which starts with the first
// call, on loopback, and serves until the process ends.
func PrismEndpoint() (string, error) { return startPrism() }

var startPrism = sync.OnceValues(func() (endpoint string, err error) {
	// Another program may take the port in the moment that it is free.
	for range 3 {
		server := newPrismServer(0, runPrismJob)
		if err = server.moveToLoopback(); err == nil {
			go servePrism(server)
			return server.listener.Addr().String(), nil
		}
	}
	return "", fmt.Errorf("cannot close Prism's port to other machines, so Prism was not started: %w", err)
})

// moveToLoopback must precede serving. Closing the first listener drops whoever has connected to it.
func (s *prismServer) moveToLoopback() error {
	// The assertion only compares a word, so it is safe whatever Beam has put there.
	open, ok := s.listener.(*net.TCPListener)
	if !ok {
		return errors.New("this version of Beam keeps its listener elsewhere")
	}
	// Prism has noted the port, to tell its workers.
	port := strconv.Itoa(open.Addr().(*net.TCPAddr).Port)
	if err := open.Close(); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", net.JoinHostPort("127.0.0.1", port))
	s.listener = listener
	return err
}
