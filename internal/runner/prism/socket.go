package prism

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
)

// Socket leads to Prism from other processes of this user: it lies in a folder that no other user can enter.
type Socket struct {
	listener net.Listener
	dir      string
}

// OpenSocket opens a Unix socket in a new temporary folder. The caller must Close it.
func OpenSocket(ctx context.Context) (*Socket, error) {
	prism, err := start()
	if err != nil {
		return nil, err
	}
	s := &Socket{}
	if err := s.listen(ctx); err != nil {
		return nil, fmt.Errorf("opening a socket for Prism's workers in TMPDIR, which must be writable and have a short path: %w", err)
	}
	go func() {
		for conn, err := s.listener.Accept(); err == nil; conn, err = s.listener.Accept() {
			_ = prism.take(context.WithoutCancel(ctx), conn) // Prism's listener never closes.
		}
	}()
	return s, nil
}

func (s *Socket) listen(ctx context.Context) error {
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return err
	}
	if s.dir, err = os.MkdirTemp(temp, "jobstages-"); err != nil { // Its mode is 0700.
		return err
	}
	if s.listener, err = new(net.ListenConfig).Listen(ctx, "unix", filepath.Join(s.dir, "prism")); err != nil {
		return errors.Join(err, os.Remove(s.dir))
	}
	return nil
}

// Target returns the socket's address for gRPC.
func (s *Socket) Target() string {
	return (&url.URL{Scheme: "unix", Path: s.listener.Addr().String()}).String()
}

// Close removes the socket and its folder. Connections that were made stay open.
func (s *Socket) Close() error { return errors.Join(s.listener.Close(), os.Remove(s.dir)) }
