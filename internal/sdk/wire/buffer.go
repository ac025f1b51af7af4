package wire

import (
	"encoding/binary"
	"errors"
	"io"
)

// Buffer builds or takes apart a sequence of signed varints and texts. Reading past the end gives zeros,
// and [Buffer.Err] tells of it afterwards.
type Buffer struct {
	Data    []byte
	damaged bool
}

// Put appends values.
func (b *Buffer) Put(values ...int64) {
	data := b.Data
	for _, v := range values {
		data = binary.AppendVarint(data, v)
	}
	b.Data = data
}

// PutText appends a string.
func (b *Buffer) PutText(text string) {
	b.Put(int64(len(text)))
	b.Data = append(b.Data, text...)
}

// Next removes and returns the first value.
func (b *Buffer) Next() int64 {
	if len(b.Data) > 0 && b.Data[0] < 0x80 { // Most values take one byte.
		v := int64(b.Data[0])
		b.Data = b.Data[1:]
		return v>>1 ^ -(v & 1)
	}
	v, n := binary.Varint(b.Data)
	if n <= 0 {
		b.Fail()
		return 0
	}
	b.Data = b.Data[n:]
	return v
}

// Len is [Buffer.Next] for the length of a list, which cannot exceed the bytes that are left.
func (b *Buffer) Len() int {
	n := b.Next()
	if n < 0 || n > int64(len(b.Data)) {
		b.Fail()
		return 0
	}
	return int(n)
}

// NextBytes removes what [Buffer.PutText] appended, and returns it in the buffer's own memory.
func (b *Buffer) NextBytes() []byte {
	n := b.Len()
	text := b.Data[:n:n]
	b.Data = b.Data[n:]
	return text
}

// NextText removes and returns what [Buffer.PutText] appended.
func (b *Buffer) NextText() string { return string(b.NextBytes()) }

// Fail marks the data as damaged, and drops the rest.
func (b *Buffer) Fail() { b.Data, b.damaged = nil, true }

// Err returns an error unless the values taken were just those in the data.
func (b *Buffer) Err() error {
	switch {
	case b.damaged:
		return io.ErrUnexpectedEOF
	case len(b.Data) > 0:
		return errors.New("an element has bytes left over")
	}
	return nil
}
