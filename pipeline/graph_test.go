package pipeline

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/pipeline/runner"
)

func TestTheGraphHasSessionsAndAJoin(t *testing.T) {
	type shape struct{ GroupsInSessions, JoinsOfTwo, Combines int }
	for name, want := range map[string]shape{"direct": {1, 1, 2}, "flink": {1, 1, 2}, "prism": {0, 1, 1}} {
		p, s := beam.NewPipelineWithRoot()
		_, err := Add(t.Context(), s, Config{Trace: testenv.Testdata(t, "rules"), Runner: runner.Runner{Name: name}})
		testenv.Must(t, err)
		model, err := submit.Model(p)
		testenv.Must(t, err)

		var got shape
		parts := model.GetComponents()
		for _, transform := range parts.GetTransforms() {
			switch urn := transform.GetSpec().GetUrn(); {
			case urn == graphx.URNCombinePerKey:
				got.Combines++
			case urn == graphx.URNGBK:
				for _, input := range transform.GetInputs() {
					if parts.GetWindowingStrategies()[parts.GetPcollections()[input].GetWindowingStrategyId()].GetWindowFn().GetUrn() == graphx.URNSessionsWindowFn {
						got.GroupsInSessions++
					}
				}
			case urn == graphx.URNFlatten && strings.Contains(transform.GetUniqueName(), "CoGBK") && len(transform.GetInputs()) == 2:
				got.JoinsOfTwo++ // A CoGroupByKey is a Flatten of its tagged inputs, and a GroupByKey.
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAddWritesTheOutputOnPrism(t *testing.T) {
	p, s := beam.NewPipelineWithRoot()
	c := Config{Trace: testenv.Testdata(t, "rules"), Output: filepath.Join(t.TempDir(), "result.txt")}
	// The graph is built for the direct runner, so this also shows that Prism's own Sessions do no harm.
	_, err := Add(t.Context(), s, c)
	testenv.Must(t, err)
	testenv.Must(t, submit.Portable{Name: "own"}.Run(t.Context(), p))
	sameLines(t, "output", rulesFile(t, "expected.txt"), testenv.ReadFile(t, c.Output))
}
