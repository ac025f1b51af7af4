package fault

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestOnlyTheFormatNamesSettings(t *testing.T) {
	const cell = "{gap} `Gap` %d"
	m := Messagef("%q is 100%% wrong for {time_unit}, and %v for %s", cell, cell, Setting("trace_year"))
	want := []string{
		"\"{gap} `Gap` %d\" is 100% wrong for `TimeUnit`, and {gap} `Gap` %d for `TraceYear`",
		"\"{gap} `Gap` %d\" is 100% wrong for --time_unit, and {gap} `Gap` %d for --trace_year",
	}
	if diff := cmp.Diff(want, []string{m.String(), m.AsFlags()}); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAnErrorSurvivesWrappingAndStoring(t *testing.T) {
	bad := At("`Gap`.csv", 5, Configf("set {time_unit}: %w", fs.ErrInvalid))
	wrapped := errors.Join(errors.New("first"), fmt.Errorf("reading: %w (twice)", bad))
	if !errors.Is(Of(wrapped), fs.ErrInvalid) || Of(wrapped).Error() != wrapped.Error() {
		t.Errorf("Of changed %q to %q, or lost its cause", wrapped, Of(wrapped))
	}
	data, err := json.Marshal(Of(wrapped))
	var stored Error
	if err := errors.Join(err, json.Unmarshal(data, &stored)); err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(stored.AsFlags(), "|", stored.File, "|", stored.Line, errors.Is(&stored, ErrConfig))
	want := "first\nreading: `Gap`.csv: line 5: set --time_unit: invalid argument (twice)|`Gap`.csv|5 true"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
