// Package wire reads and writes elements and stored state as signed varints. A record that a checkpoint
// may hold starts with one byte of version, and goes on with varints or JSON.
package wire

import (
	"encoding/json"
	"fmt"
)

// Format names one kind of record and the version that this build writes.
type Format struct {
	Name    string
	Version byte
}

// Encode returns a record of the given fields. The caller may append further bytes.
func (f Format) Encode(fields ...int64) []byte {
	b := Buffer{Data: []byte{f.Version}}
	b.Put(fields...)
	return b.Data
}

// Decode fills the fields from the start of a record, and returns the bytes after them.
func (f Format) Decode(data []byte, fields ...*int64) ([]byte, error) {
	if len(data) == 0 {
		return nil, f.Damaged()
	}
	if data[0] != f.Version {
		return nil, fmt.Errorf("the stored %s has version %d, and this build reads version %d", f.Name, data[0], f.Version)
	}
	b := Buffer{Data: data[1:]}
	for _, field := range fields {
		*field = b.Next()
	}
	if b.damaged {
		return nil, f.Damaged()
	}
	return b.Data, nil
}

// Damaged returns the error for a record that cannot be read.
func (f Format) Damaged() error {
	return fmt.Errorf("the stored %s is damaged", f.Name)
}

// Bool returns the field for a truth value.
func Bool(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// EncodeJSON returns a record of a value that is too rare or too varied to be worth packing.
func EncodeJSON[T any](f Format, value T) ([]byte, error) {
	data, err := json.Marshal(value)
	return append(f.Encode(), data...), err
}

// DecodeJSON reads what EncodeJSON wrote.
func DecodeJSON[T any](f Format, record []byte) (value T, err error) {
	data, err := f.Decode(record)
	if err == nil && json.Unmarshal(data, &value) != nil {
		err = f.Damaged()
	}
	return value, err
}
