// Package stateful refuses a runner that has no state or timers. Beam's direct runner takes a DoFn that
// needs them, and then panics at its first element.
package stateful

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/metrics"
)

// Check is for the Setup method of a DoFn with state, which a runner calls before any element. The
// error names the transform.
func Check(ctx context.Context, transform string) error {
	// The direct runner has one bundle, and gives it this name. Nothing else tells a DoFn where it runs.
	if metrics.GetBundleID(ctx) == "direct" {
		return fmt.Errorf("%s needs state and timers, which the direct runner does not have; run it on Prism or Flink", transform)
	}
	return nil
}
