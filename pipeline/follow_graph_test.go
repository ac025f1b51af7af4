package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"google.golang.org/protobuf/proto"

	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/pipeline/runner"
)

// flinkRunner passes the checks, for a graph that is only built.
var flinkRunner = runner.Runner{Name: runner.Flink, Endpoint: "localhost:1"}

func parsed(t *testing.T, c FollowConfig) followRun {
	t.Helper()
	f, err := c.parse()
	testenv.Must(t, err)
	return f
}

// describeStream lists all that Flink files saved state under: each step's ID and inputs, the names
// and kinds of its state, and its timer families.
func describeStream(t *testing.T, p *beam.Pipeline) string {
	model, err := submit.Model(p)
	testenv.Must(t, err)
	testenv.Must(t, submit.PinIDs(model))
	steps := model.GetComponents().GetTransforms()
	var b strings.Builder
	for _, id := range slices.Sorted(maps.Keys(steps)) {
		step := steps[id]
		if len(step.GetSubtransforms()) > 0 || strings.HasPrefix(id, "added") {
			continue
		}
		fmt.Fprintln(&b, id)
		for _, input := range slices.Sorted(maps.Values(step.GetInputs())) {
			fmt.Fprintln(&b, "  input", input)
		}
		var parDo pipepb.ParDoPayload
		if step.GetSpec().GetUrn() == graphx.URNParDo {
			testenv.Must(t, proto.Unmarshal(step.GetSpec().GetPayload(), &parDo))
		}
		if parDo.GetRestrictionCoderId() != "" {
			fmt.Fprintln(&b, "  restriction")
		}
		for _, name := range slices.Sorted(maps.Keys(parDo.GetStateSpecs())) {
			spec := parDo.GetStateSpecs()[name].ProtoReflect()
			fmt.Fprintln(&b, "  state", name, spec.WhichOneof(spec.Descriptor().Oneofs().Get(0)).Name())
		}
		for _, name := range slices.Sorted(maps.Keys(parDo.GetTimerFamilySpecs())) {
			fmt.Fprintln(&b, "  timers", name)
		}
	}
	return b.String()
}

// A change to the golden file orphans the state in every savepoint. Renaming a scope or a DoFn is
// such a change, and so is a new step between two that are listed.
func TestTheStreamingGraphKeepsItsIDs(t *testing.T) {
	want := testenv.ReadFile(t, testenv.Testdata(t, "follow-graph.txt"))
	submit.Init()
	for name, c := range map[string]FollowConfig{
		"the defaults":    {Trace: "in", Output: "out"},
		"other flags":     {TaskInputs: []string{"a", "b"}, JobInputs: []string{"c"}, Output: "d", Rejects: "e", StopWhenIdle: 1},
		"steps before it": {Trace: "in", Output: "out"},
	} {
		c.Runner = flinkRunner // No other runner saves state.
		p, s := beam.NewPipelineWithRoot()
		if name == "steps before it" {
			beam.Create(s.Scope("added"), 1)
		}
		testenv.Must(t, parsed(t, c).build(s))
		sameLines(t, name, want, describeStream(t, p))
	}
}
