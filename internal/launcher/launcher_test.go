package launcher

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"example.com/jobstages/internal/sdk/fault"
)

func TestAnErrorReachesAnotherProcessAsAValue(t *testing.T) {
	link, other := New(), New()
	link.ErrorFile = filepath.Join(t.TempDir(), "error")
	_ = link.Fail(t.Context(), fault.At("in.csv", 3, fault.Configf("set {gap}")))
	_ = link.Fail(t.Context(), context.Canceled)
	link.Close() // All that is left is the file.

	e := fault.Of(link.Cause(t.Context()))
	if e == nil || e.AsFlags() != "in.csv: line 3: set --gap" || e.Line != 3 || !errors.Is(e, fault.ErrConfig) {
		t.Errorf("the cause is %#v", e)
	}
	if _, err := os.Stat(link.ErrorFile); err == nil {
		t.Error("the file is still there")
	}
	if err := other.Cause(t.Context()); err != nil {
		t.Errorf("another run has the cause %v", err)
	}
}
