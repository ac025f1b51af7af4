package dedup

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"reflect"
	"regexp"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/reflectx"
)

// Identify returns an element's ID and its time. Two elements are the same if both are equal.
//
// Workers find it by its name, so it must be a function declared at the top level, and be passed
// to beam.RegisterDoFn in an init function. That registers T too.
type Identify[T any] func(T) (id string, at time.Time)

// nameless matches the names that Go gives to literals, method values and instances of generic functions.
var nameless = regexp.MustCompile(`\.func\d+(\.\d+)*$|-fm$|\[\.\.\.\]`)

// encode returns the function in the form that travels to workers, or says why it would fail there or on col.
func (identify Identify[T]) encode(col beam.PCollection) (beam.EncodedFunc, error) {
	var none beam.EncodedFunc
	element := reflect.TypeFor[T]()
	switch {
	case identify == nil:
		return none, errors.New("dedup: the function that identifies an element is nil")
	case !col.IsValid():
		return none, errors.New("dedup: the input is not a valid PCollection")
	case col.Type().Type() != element:
		return none, fmt.Errorf("dedup: the input holds %v, but the function takes %v", col.Type(), element)
	case col.WindowingStrategy().Fn.Kind != window.GlobalWindows:
		return none, errors.New("dedup: the input must be in the global window; drop the repeats before WindowInto")
	}
	fn := reflectx.MakeFunc((func(T) (string, time.Time))(identify))
	if nameless.MatchString(fn.Name()) {
		return none, fmt.Errorf("dedup: workers cannot find %s by its name; declare a plain function at the top level", fn.Name())
	}
	if _, err := runtime.ResolveFunction(fn.Name(), fn.Type()); err != nil || !registered(element) {
		return none, fmt.Errorf("dedup: workers need %s and the type %v; pass the function to beam.RegisterDoFn in an init function", fn.Name(), element)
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

// eventOf returns the identity of an element. It is part of the stored format. The key, a hash, only
// spreads the events over buckets: the ID holds the whole of the caller's, after the nanoseconds.
func eventOf(identify beam.EncodedFunc, element beam.T) Event {
	result := identify.Fn.Call([]any{element})
	id, at := result[0].(string), result[1].(time.Time)
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(id)) // It never fails.
	return Event{Micros: at.UnixMicro(), Key: int64(hash.Sum32()), ID: append(binary.AppendUvarint(nil, uint64(at.Nanosecond()%1000)), id...)}
}
