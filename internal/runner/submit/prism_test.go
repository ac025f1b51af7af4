package submit

import (
	"errors"
	"net"
	"os"
	"testing"
	"time"

	"example.com/jobstages/internal/testenv"
)

// A peer can connect for as long as Prism's own listener is open. Prism must never hear it.
func TestPrismDropsAPeerThatCameBeforeItsPortWasClosed(t *testing.T) {
	server := newPrismServer(0, runPrismJob)
	open := server.listener.Addr().(*net.TCPAddr)
	if !open.IP.IsUnspecified() {
		t.Fatalf("Prism now listens on %v by itself, so prism.CreateJobServer will do", open)
	}
	address := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: open.Port}
	early, err := net.DialTCP("tcp", nil, address)
	testenv.Must(t, err)
	defer early.Close()

	testenv.Must(t, server.moveToLoopback())
	defer server.listener.Close()
	go servePrism(server)
	late, err := net.DialTCP("tcp", nil, address)
	testenv.Must(t, err)
	defer late.Close()

	// An HTTP/2 server speaks first.
	for peer, served := range map[net.Conn]bool{early: false, late: true} {
		testenv.Must(t, peer.SetDeadline(time.Now().Add(time.Minute)))
		if _, err := peer.Read(make([]byte, 1)); (err == nil) != served || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("a peer that should be served (%v) got %v", served, err)
		}
	}
}

func TestPrismOfAnotherLayoutIsRefused(t *testing.T) {
	if err := new(prismServer).moveToLoopback(); err == nil {
		t.Error("a server with no listener where it should be was passed as closed")
	}
}
