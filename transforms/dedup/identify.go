package dedup

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/sdk/collection"
)

// Identify returns an element's ID and its time. Two elements are the same if both are equal.
//
// Workers find it by its name, so it must be a function declared at the top level, and be passed
// to beam.RegisterDoFn in an init function. That registers T too.
type Identify[T any] func(T) (id string, at time.Time)

func (identify Identify[T]) encode(col beam.PCollection) (beam.EncodedFunc, error) {
	fn, err := collection.Encode(identify, col)
	if err != nil {
		err = fmt.Errorf("dedup: %w", err)
	}
	return fn, err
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
