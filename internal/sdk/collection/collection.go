// Package collection checks a caller's collection, and a function on its elements, while the graph is built.
package collection

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/reflectx"
)

// Of returns an error unless c holds one of the types. Like the others, its text follows a subject.
func Of(c beam.PCollection, types ...reflect.Type) error {
	if !c.IsValid() {
		return errors.New("is not valid")
	}
	if slices.Contains(types, c.Type().Type()) {
		return nil
	}
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.String()
	}
	return fmt.Errorf("holds %v, not %s", c.Type(), strings.Join(names, " or "))
}

// IsBounded reports whether a valid collection has an end. The SDK tells this in no other way.
func IsBounded(c beam.PCollection) bool { return !strings.HasSuffix(c.String(), ":unbounded}") }

// Bounded is [Of] for a collection that must have an end.
func Bounded(c beam.PCollection, types ...reflect.Type) error {
	if err := Of(c, types...); err != nil || IsBounded(c) {
		return err
	}
	return errors.New("is unbounded")
}

// Global is [Of] for a collection that must be in the global window. With no types, it may hold any.
func Global(c beam.PCollection, types ...reflect.Type) error {
	if err := Of(c, types...); err != nil && (len(types) > 0 || !c.IsValid()) {
		return err
	}
	if c.WindowingStrategy().Fn.Kind != window.GlobalWindows {
		return errors.New("must be in the global window; call WindowInto after this step")
	}
	return nil
}

// nameless matches the names that Go gives to literals, method values and instances of generic functions.
var nameless = regexp.MustCompile(`\.func\d+(\.\d+)*$|-fm$|\[\.\.\.\]`)

// Encode returns a function on the elements of c in the form that travels to workers, or says why it would fail
// there or on c.
func Encode[T, A, B any](f func(T) (A, B), c beam.PCollection) (none beam.EncodedFunc, _ error) {
	element := reflect.TypeFor[T]()
	if f == nil {
		return none, errors.New("the function that identifies an element is nil")
	}
	if err := Global(c, element); err != nil {
		return none, fmt.Errorf("the input %w", err)
	}
	fn := reflectx.MakeFunc(f)
	if nameless.MatchString(fn.Name()) {
		return none, fmt.Errorf("workers cannot find %s by its name; declare a plain function at the top level", fn.Name())
	}
	if _, err := runtime.ResolveFunction(fn.Name(), fn.Type()); err != nil || !registered(element) {
		return none, fmt.Errorf("workers need %s and the type %v; pass the function to beam.RegisterDoFn in an init function", fn.Name(), element)
	}
	return beam.EncodedFunc{Fn: fn}, nil
}

// registered reports whether a worker would see t as itself, and not as a nameless type of the same shape.
func registered(t reflect.Type) bool {
	if key, named := runtime.TypeKey(t); named {
		_, known := runtime.LookupType(key)
		return known
	}
	return t.Kind() != reflect.Pointer && t.Kind() != reflect.Slice || registered(t.Elem())
}
