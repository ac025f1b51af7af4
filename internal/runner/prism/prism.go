// Package prism runs Beam's Prism inside this process, where nobody else can reach it.
//
// Prism runs any job that it is sent. It listens on every interface, dials its workers' pool with gRPC's
// defaults, and has no setting for either. This is the one package that uses go:linkname, to put
// connections in memory in the place of both.
package prism

import (
	"errors"
	"net"
	"sync"
	"unsafe"

	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism" // It brings the functions that are linked to below.
)

// These are the steps of Prism's public constructor, which starts to serve at once. They can go once
// prism.Options takes a listener.

//go:linkname newServer github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism/internal/jobservices.NewServer
func newServer(port int, run func(job unsafe.Pointer)) *server

//go:linkname runJob github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism/internal.RunPipeline
func runJob(job unsafe.Pointer)

//go:linkname serve github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism/internal/jobservices.(*Server).Serve
func serve(*server)

// server is the start of Beam's jobservices.Server. Jobs, artifacts and workers all come through its one listener.
type server struct {
	listener net.Listener
}

// Target returns the gRPC target of this process's Prism, which starts with the first call and serves until
// the process ends. Prism names a port of localhost to its clients and workers. Any program may hold that
// port, so they must dial this target instead.
func Target() (string, error) {
	l, err := start()
	if err != nil {
		return "", err
	}
	return l.Addr().String(), nil
}

var start = sync.OnceValues(func() (*memoryListener, error) {
	l, err := listen()
	if err != nil {
		return nil, err
	}
	s := newServer(0, runJob)
	if err := s.replaceListener(l); err != nil {
		return nil, err
	}
	go serve(s)
	return l, nil
})

// replaceListener must precede serving. Closing Prism's own listener drops whoever has connected to it, unheard.
func (s *server) replaceListener(l net.Listener) error {
	// The assertion only compares a word, so it is safe whatever Beam has put there.
	port, ok := s.listener.(*net.TCPListener)
	if !ok {
		return errors.New("cannot close Prism's port, since this version of Beam keeps it elsewhere; build with the Beam of jobstages' go.mod")
	}
	s.listener = l
	return port.Close()
}
