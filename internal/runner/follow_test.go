package runner

import (
	"errors"
	"strings"
	"testing"

	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
)

func TestAStreamNeedsItsFinalStatusToSucceed(t *testing.T) {
	s := &Submission{job: Job{Link: launcher.New(), Output: outbox.Folder(t.TempDir())}}
	defer s.job.Link.Close()
	settings := spec.Settings{Paths: spec.Paths{Output: string(s.job.Output)}}
	var err error
	s.claim, err = outbox.Params{Spec: spec.Spec{Settings: settings}, Link: s.job.Link}.Claim(t.Context(), s.Running)
	testenv.Must(t, err)
	defer s.claim.Leave()
	if err := s.finalError(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "no final status") {
		t.Errorf("with no status: %v", err)
	}
	badRow := s.job.Link.Fail(t.Context(), errors.New("a bad row"))
	if err := s.finalError(t.Context(), nil); !errors.Is(err, badRow) {
		t.Errorf("after a DoFn's error: %v", err)
	}
}
