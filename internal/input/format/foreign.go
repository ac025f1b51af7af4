package format

import (
	"bytes"
	"errors"
	"regexp"

	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
)

var (
	markup       = regexp.MustCompile(`(?i)^<(!doctype|\?xml|!--|html|head|body|title|h1|error)`)
	errorMessage = regexp.MustCompile(`(?i)^(\{\s*"(error|message)"\s*:|(HTTP\S* )?[45]\d\d\b.*[a-z]{3}|.{0,40}(not found|access denied|forbidden|unauthorized|no such object|anonymous caller))`)
	jsonFrame    = regexp.MustCompile(`^\{\s*("[^"]*"\s*:\s*(\{\s*"\d+"\s*:|\[)|"\d+"\s*:\s*\{|"schema"\s*:)`)
	jsonArray    = regexp.MustCompile(`^\[\s*\[`)
)

// ErrJSONFrame is about what a data frame writes as JSON by default.
var ErrJSONFrame = errors.New(`is one JSON object of columns or rows, not JSON Lines; in pandas, write it with orient="records", lines=True, ` +
	`or else take an array of objects out of it, as with jq .items`)

func foreignText(start []byte) error {
	switch {
	case markup.Match(start):
		return errors.New("is an HTML or XML page, not a trace; it is probably an error page saved by a failed download")
	case jsonArray.Match(start):
		return errors.New(`is a JSON array, but not of objects; in pandas, write it with orient="records"`)
	}
	return nil
}

// NotATable gives the likeliest cause for text in which no row was found.
func (h *Head) NotATable(otherwise error) error {
	start := h.start()
	switch {
	case errorMessage.Match(start):
		return errors.New("is an error page saved by a failed download, not a trace")
	case jsonFrame.Match(start):
		return ErrJSONFrame
	case bytes.ContainsFunc(start, func(r rune) bool { return r < '\t' }):
		return errors.New("is binary data in a format that is not supported, not a trace")
	}
	return otherwise
}

// Foreign returns an error for text that is certainly no table.
func (h *Head) Foreign() error { return foreignText(h.start()) }

// errLong gives the likeliest cause for a first line that is too long.
func (h *Head) errLong() error {
	if jsonFrame.Match(h.start()) {
		return ErrJSONFrame
	}
	return &rows.LineError{Line: h.Lines[0].Number, Cause: text.ErrLongRow}
}

// ErrUnknown is about text of no format.
var ErrUnknown = errors.New("is in no format that is known")
