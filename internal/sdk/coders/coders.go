// Package coders registers element types with Beam. It is for elements in flight in a batch job. Their
// bytes are never stored, so they carry no version.
package coders

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

// Ints builds or takes apart an element that is a sequence of varints.
type Ints struct {
	Data  []byte
	short bool
}

// Put appends values.
func (b *Ints) Put(values ...int64) {
	for _, v := range values {
		b.Data = binary.AppendVarint(b.Data, v)
	}
}

// Next removes and returns the first value, or 0 if there is none.
func (b *Ints) Next() int64 {
	v, n := binary.Varint(b.Data)
	if n <= 0 {
		b.Data, b.short = nil, true
		return 0
	}
	b.Data = b.Data[n:]
	return v
}

// Len is [Ints.Next] for the length of a list, which cannot exceed the bytes that are left.
func (b *Ints) Len() int {
	n := b.Next()
	if n < 0 || n > int64(len(b.Data)) {
		b.short = true
		return 0
	}
	return int(n)
}

// PutText appends a string.
func (b *Ints) PutText(text string) {
	b.Put(int64(len(text)))
	b.Data = append(b.Data, text...)
}

// NextText removes and returns what [Ints.PutText] appended.
func (b *Ints) NextText() string {
	n := b.Len()
	text := string(b.Data[:n])
	b.Data = b.Data[n:]
	return text
}

// Err reports whether the values taken were just those in the element.
func (b *Ints) Err() error {
	if b.short {
		return io.ErrUnexpectedEOF
	}
	if len(b.Data) > 0 {
		return errors.New("an element has bytes left over")
	}
	return nil
}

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
