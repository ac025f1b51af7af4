package dedup

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/internal/sdk/collection"
)

func init() {
	beam.RegisterDoFn(&keyFn{})
	beam.RegisterDoFn(first)
	register.Iter1[beam.T]()
}

// Distinct passes on one of each set of elements with the same ID and time, however far apart they lie.
// It needs no state, so it works on every runner. As after any GroupByKey, the output's timestamp is the
// end of the window.
//
// It takes a bounded PCollection<T> in the global window, and returns a PCollection<T>.
func Distinct[T any](s beam.Scope, identify Identify[T], col beam.PCollection) (beam.PCollection, error) {
	fn, err := identify.encode(col)
	if err != nil {
		return beam.PCollection{}, err
	}
	if err := collection.Bounded(col, col.Type().Type()); err != nil {
		return beam.PCollection{}, fmt.Errorf("dedup: the input %w, so Distinct would wait for ever; use DistinctWithin", err)
	}
	s = s.Scope("dedup.Distinct")
	return beam.ParDo(s, first, beam.GroupByKey(s, beam.ParDo(s, &keyFn{Identify: fn}, col))), nil
}

// keyFn keys an element by its identity.
type keyFn struct {
	Identify beam.EncodedFunc
}

func (fn *keyFn) ProcessElement(element beam.T) ([]byte, beam.T) {
	e := eventOf(fn.Identify, element)
	return append(binary.AppendVarint(nil, e.Micros), e.ID...), element
}

func first(ctx context.Context, _ []byte, next func(*beam.T) bool) (element beam.T) {
	next(&element)
	all := 1
	for repeat := beam.T(nil); next(&repeat); {
		all++
	}
	count(ctx, all, 1)
	return element
}
