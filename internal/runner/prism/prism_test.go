package prism

import (
	"errors"
	"net"
	"os"
	"testing"
	"time"

	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"example.com/jobstages/internal/testenv"
)

// askForJobs dials as Prism does, with no option of ours.
func askForJobs(t *testing.T, target string) error {
	conn, err := grpc.Dial(target, grpc.WithTransportCredentials(insecure.NewCredentials())) //nolint:staticcheck // It is Prism's call.
	testenv.Must(t, err)
	defer conn.Close()
	_, err = jobpb.NewJobServiceClient(conn).GetJobs(t.Context(), &jobpb.GetJobsRequest{})
	return err
}

// If Beam moves a function, this package no longer links. If it moves the listener, or gRPC its hook, this test fails.
func TestPrismServesInMemoryAndNeverOnItsPort(t *testing.T) {
	l, err := listen()
	testenv.Must(t, err)
	defer l.Close()
	s := newServer(0, runJob)
	port, isPort := s.listener.(*net.TCPListener)
	if !isPort {
		t.Fatal("Beam has moved Prism's listener")
	}
	early, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port.Addr().(*net.TCPAddr).Port})
	testenv.Must(t, err)
	defer early.Close()

	testenv.Must(t, s.replaceListener(l))
	go serve(s)
	testenv.Must(t, askForJobs(t, l.Addr().String()))
	if _, err := port.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("Prism's port is still open: %v", err)
	}
	// An HTTP/2 server speaks first.
	testenv.Must(t, early.SetDeadline(time.Now().Add(time.Minute)))
	if _, err := early.Read(make([]byte, 1)); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a peer that came before the port was closed got %v, and should have been dropped", err)
	}
}

func TestPrismOfAnotherLayoutIsRefused(t *testing.T) {
	if err := new(server).replaceListener(nil); err == nil {
		t.Error("a server with no listener where it should be was passed as closed")
	}
}

func TestAGRPCWithoutTheHookIsRefused(t *testing.T) {
	hook := addPerTargetOptions
	defer func() { addPerTargetOptions = hook }()
	addPerTargetOptions = nil
	if _, err := Listen(); err == nil {
		t.Error("got a listener that nobody can reach")
	}
}

func TestAClosedListenerTurnsClientsAway(t *testing.T) {
	l, err := Listen()
	testenv.Must(t, err)
	testenv.Must(t, l.Close())
	if err := askForJobs(t, l.Addr().String()); status.Code(err) != codes.Unavailable {
		t.Errorf("got %v", err)
	}
}
