package submit_test

import (
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/runner/submit"
)

func TestPinnedIDsIgnoreOtherSteps(t *testing.T) {
	inputOfStep := func(stepsBefore int, pin bool) map[string]string {
		p, s := beam.NewPipelineWithRoot()
		for range stepsBefore {
			beam.Impulse(s.Scope("other"))
		}
		beam.ParDo0(s.Scope("step"), &stepFn{}, beam.Impulse(s.Scope("source")))
		model, err := submit.Model(p)
		if err == nil && pin {
			err = submit.PinIDs(model)
		}
		if err != nil {
			t.Fatal(err)
		}
		inputs := map[string]string{}
		for id, step := range model.GetComponents().GetTransforms() {
			if input := step.GetInputs()["i0"]; input != "" && len(step.GetSubtransforms()) == 0 {
				inputs[id] = model.GetComponents().GetPcollections()[input].GetUniqueName()
			}
		}
		return inputs
	}

	want := map[string]string{"step/submit_test.stepFn": "source/Impulse.i0"}
	for stepsBefore := range 3 {
		if diff := cmp.Diff(want, inputOfStep(stepsBefore, true)); diff != "" {
			t.Errorf("with %d more steps:\n%s", stepsBefore, diff)
		}
	}
	if cmp.Equal(inputOfStep(0, false), inputOfStep(1, false)) {
		t.Error("Beam's own IDs no longer depend on other steps: PinIDs is needed only for state that is already saved")
	}
}
