package format

import (
	"bytes"
	"regexp"

	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/sdk/fault"
)

var (
	markup       = regexp.MustCompile(`(?i)^<(!doctype|\?xml|!--|html|head|body|title|h1|error)`)
	errorMessage = regexp.MustCompile(`(?i)^(\{\s*"(error|message)"\s*:|(HTTP\S* )?[45]\d\d\b.*[a-z]{3}|.{0,40}(not found|access denied|forbidden|unauthorized|no such object|anonymous caller))`)
	jsonFrame    = regexp.MustCompile(`^\{\s*("[^"]*"\s*:\s*(\{\s*"\d+"\s*:|\[)|"\d+"\s*:\s*\{|"schema"\s*:)`)
	classAdStart = regexp.MustCompile(`^(\w+ = |\d{3} \()`)
	classAds     = regexp.MustCompile(`(?m)^(\*\*\* .*ClusterId = \d+|ClusterId = \d+\r?$|000 \([\d.]+\) .* Job submitted from)`)
	jsonArray    = regexp.MustCompile(`^\[\s*\[`)
)

// Each of these is an unpack.ForeignError.
var (
	// ErrUnknown is about text of which no more can be said.
	ErrUnknown = foreign("is in no format that is known")
	// ErrJSONFrame is about what a data frame writes as JSON by default.
	ErrJSONFrame = foreign(`is one JSON object of columns or rows, not JSON Lines; in pandas, write it with orient="records", lines=True, ` +
		`or else take an array of objects out of it, as with jq .items`)
	errJSONArray = foreign(`is a JSON array, but not of objects; in pandas, write it with orient="records"`)
	errMarkup    = foreign("is an HTML or XML page, not a trace; it is probably an error page saved by a failed download")
	errErrorPage = foreign("is an error page saved by a failed download, not a trace")
	errHTCondor  = foreign("is one of HTCondor's own files, which are not read; export a table with condor_history -af GlobalJobId Owner QDate, " +
		"and give it with {task_columns} task_name=1,user=2,time=3 and {time_unit} s")
	errBinary = foreign("is binary data in a format that is not supported, not a trace")
)

func foreign(what string) error { return unpack.Foreign(fault.Errorf(what)) }

// NotATable gives the likeliest cause for text in which no row was found.
func (h *Head) NotATable(otherwise error) error {
	start := h.start()
	switch {
	case errorMessage.Match(start):
		return errErrorPage
	case jsonFrame.Match(start):
		return ErrJSONFrame
	case bytes.ContainsFunc(start, func(r rune) bool { return r < '\t' }):
		return errBinary
	}
	return unpack.Foreign(otherwise)
}

// Foreign returns an error for text that is certainly no table.
func (h *Head) Foreign() error {
	switch start := h.start(); {
	case markup.Match(start):
		return errMarkup
	case jsonArray.Match(start):
		return errJSONArray
	case classAdStart.Match(start) && classAds.Match(h.Data):
		return errHTCondor
	}
	return nil
}

// errLong gives the likeliest cause for a first line that is too long.
func (h *Head) errLong() error {
	if jsonFrame.Match(h.start()) {
		return ErrJSONFrame
	}
	return &rows.LineError{Line: h.Lines[0].Number, Cause: text.ErrLongRow}
}
