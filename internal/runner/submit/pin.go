package submit

import (
	"fmt"

	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
)

// PinIDs names each transform of model after its place in the graph's scopes,
// and each PCollection after the transform that makes it.
//
// Flink files an operator's saved state under the name of its input, and a
// timer under its transform's ID. The Go SDK takes both from counters, so that
// one more step anywhere upstream would orphan all that was saved.
func PinIDs(model *pipepb.Pipeline) error {
	parts := model.GetComponents()
	transforms := map[string]*pipepb.PTransform{}
	transformIDs, collectionIDs := map[string]string{}, map[string]string{}
	for id, t := range parts.GetTransforms() {
		name := t.GetUniqueName()
		if transforms[name] != nil {
			return fmt.Errorf("two transforms are named %q", name)
		}
		transforms[name], transformIDs[id] = t, name
		if len(t.GetSubtransforms()) > 0 {
			continue
		}
		for tag, output := range t.GetOutputs() {
			collectionIDs[output] = name + "." + tag
		}
	}

	for _, t := range transforms {
		for i, id := range t.GetSubtransforms() {
			t.Subtransforms[i] = transformIDs[id]
		}
		for _, ports := range []map[string]string{t.GetInputs(), t.GetOutputs()} {
			for tag, id := range ports {
				ports[tag] = collectionIDs[id]
			}
		}
	}
	for i, id := range model.GetRootTransformIds() {
		model.RootTransformIds[i] = transformIDs[id]
	}
	collections := map[string]*pipepb.PCollection{}
	for id, c := range parts.GetPcollections() {
		if name, made := collectionIDs[id]; made {
			c.UniqueName, collections[name] = name, c
		}
	}
	parts.Transforms, parts.Pcollections = transforms, collections
	return nil
}
