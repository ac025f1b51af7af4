package jsonl

import (
	"bytes"
	"errors"
	"iter"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

var (
	errNotObject = errors.New("the line is not a JSON object")
	errSyntax    = errors.New("the JSON is malformed or cut short")
)

// lenient leaves a repeated key and text that is not Unicode to those who need that value.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// parser reads from a bytes.Buffer, since jsontext then copies nothing.
type parser struct {
	jsontext.Decoder
	input bytes.Buffer
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// eachMember visits the keys and values at the top of data, until visit returns false. Each value is a part of
// data. The error says why data is not just one object.
func eachMember(data []byte, visit func(key, value []byte) bool) error {
	if byteAt(data, skipSpace(data, 0)) != '{' {
		return errNotObject
	}
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.input = *bytes.NewBuffer(data)
	p.Reset(&p.input, lenient...)
	next := func() ([]byte, error) {
		value, err := p.ReadValue()
		end := int(p.InputOffset())
		return data[end-len(value) : end], err
	}
	_, err := p.ReadToken()
	for err == nil && p.PeekKind() != '}' {
		var key, value []byte
		key, err = next()
		if err == nil {
			value, err = next()
		}
		if err == nil && !visit(valueText(key), value) {
			return nil
		}
	}
	if err == nil {
		_, err = p.ReadToken()
	}
	if err != nil || skipSpace(data, int(p.InputOffset())) != len(data) {
		return errSyntax
	}
	return nil
}

// checkObject returns an error unless data is just one object.
func checkObject(data []byte) error {
	return eachMember(data, func(_, _ []byte) bool { return true })
}

// members yields the keys and values at the top of data, as far as it is an object.
func members(data []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) { _ = eachMember(data, yield) }
}

// member returns the value at a path such as a.b, or nil. A key may have dots of its own.
func member(object []byte, path string) []byte {
	for key, value := range members(object) {
		if string(key) == path {
			return value
		}
		if n := len(key); n < len(path) && path[n] == '.' && path[:n] == string(key) {
			if found := member(value, path[n+1:]); found != nil {
				return found
			}
		}
	}
	return nil
}

// valueText returns a valid string's content, nil for null, and any other value as it is written.
func valueText(value []byte) []byte {
	switch {
	case value[0] == 'n':
		return nil
	case value[0] != '"':
		return value
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	text, err := jsontext.AppendUnquote(nil, value)
	if err != nil {
		// U+FFFD stands for what is not Unicode, and could make two names one. A name that is not UTF-8 is refused.
		return bytes.ReplaceAll(text, []byte("\uFFFD"), []byte{0xff})
	}
	return text
}
