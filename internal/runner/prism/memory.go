package prism

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	_ "unsafe" // for go:linkname

	"google.golang.org/grpc"
)

// addPerTargetOptions is gRPC's only hook into a connection that another package makes. It stays nil if gRPC moves it.
//
//go:linkname addPerTargetOptions google.golang.org/grpc/internal.AddGlobalPerTargetDialOptions
var addPerTargetOptions any

// The hook has no lock, so it is set before any goroutine can dial.
func init() {
	if add, ok := addPerTargetOptions.(func(any)); ok {
		add(memoryDialer{})
	}
}

// memoryPrefix starts the target of each listener in memory. What follows the scheme is no host:port, so
// without the hook a dial would fail, and not reach the network.
const memoryPrefix = "passthrough:///jobstages-in-memory/"

var (
	// listeners holds each open *memoryListener by its target.
	listeners  sync.Map
	lastNumber atomic.Int64
)

// memoryDialer leads the targets in memory to their listeners, and leaves all others alone.
type memoryDialer struct{}

// DialOptionForTarget is called by gRPC for each new client in the process.
func (memoryDialer) DialOptionForTarget(parsed url.URL) grpc.DialOption {
	target := parsed.String()
	if !strings.HasPrefix(target, memoryPrefix) {
		return grpc.EmptyDialOption{}
	}
	return grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
		l, open := listeners.Load(target)
		if !open {
			return nil, net.ErrClosed
		}
		client, server := net.Pipe()
		return client, l.(*memoryListener).take(ctx, server)
	})
}

// Listen returns a listener in memory. Its address is a target for any gRPC client in this process, Prism's too.
func Listen() (net.Listener, error) {
	l, err := listen()
	if err != nil {
		return nil, err
	}
	return l, nil
}

func listen() (*memoryListener, error) {
	if _, ok := addPerTargetOptions.(func(any)); !ok {
		return nil, errors.New("this version of gRPC cannot reach Prism in memory; build with the gRPC of jobstages' go.mod")
	}
	l := &memoryListener{target: memoryAddr(fmt.Sprint(memoryPrefix, lastNumber.Add(1))), conns: make(chan net.Conn)}
	l.open, l.stop = context.WithCancel(context.Background())
	listeners.Store(l.target.String(), l)
	return l, nil
}

type memoryListener struct {
	target memoryAddr
	conns  chan net.Conn
	// open ends when the listener is closed.
	open context.Context
	stop context.CancelFunc
}

// take waits until the listener has accepted conn.
func (l *memoryListener) take(ctx context.Context, conn net.Conn) error {
	select {
	case l.conns <- conn:
		return nil
	case <-l.open.Done():
		return errors.Join(net.ErrClosed, conn.Close())
	case <-ctx.Done():
		return errors.Join(ctx.Err(), conn.Close())
	}
}

func (l *memoryListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

func (l *memoryListener) Close() error {
	listeners.Delete(l.target.String())
	l.stop()
	return nil
}

func (l *memoryListener) Addr() net.Addr { return l.target }

type memoryAddr string

func (memoryAddr) Network() string  { return "memory" }
func (a memoryAddr) String() string { return string(a) }
