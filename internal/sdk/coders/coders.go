// Package coders registers element types with Beam. It is for elements in flight in a batch job. Their
// bytes are never stored, so they carry no version.
package coders

import (
	"encoding/json"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

// RegisterJSON codes T as JSON, which suits types that have few elements and many fields.
func RegisterJSON[T any]() {
	beam.RegisterCoder(reflect.TypeFor[T](), encodeJSON, decodeJSON)
}

// A worker finds a coder's functions by name, which the instances of a generic function share. So these
// two take the type as a value.
func encodeJSON(v beam.T) ([]byte, error) {
	return json.Marshal(v)
}

func decodeJSON(t reflect.Type, data []byte) (beam.T, error) {
	v := reflect.New(t)
	err := json.Unmarshal(data, v.Interface())
	return v.Elem().Interface(), err
}
