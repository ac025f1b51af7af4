// Package fault holds errors and warnings as values, with the settings, the file and the line that they
// are about. They can be stored as JSON, which is how they get from a worker to the launcher.
package fault

import (
	"cmp"
	"errors"
	"strings"
)

// ErrConfig matches every error that is the fault of the settings.
var ErrConfig = errors.New("the settings are wrong")

// Error is a failure that a user can mend.
type Error struct {
	// Message is the whole sentence, with the file and the line.
	Message Message
	// File and Line say where the input is bad, if it is. Line is 0 for a whole file. In a format without
	// lines it counts rows.
	File string `json:",omitempty"`
	Line int64  `json:",omitempty"`
	// Config means that the settings are to blame. The error then matches [ErrConfig].
	Config bool `json:",omitempty"`

	causes []error
}

// Error names the settings by their Go fields.
func (e *Error) Error() string { return e.Message.String() }

// AsFlags names the settings by their flags.
func (e *Error) AsFlags() string { return e.Message.AsFlags() }

// Is reports whether target is [ErrConfig], and the settings are to blame.
func (e *Error) Is(target error) bool { return e.Config && target == ErrConfig }

// Unwrap returns the errors that e was made from. They are lost when it is stored.
func (e *Error) Unwrap() []error { return e.causes }

// Errorf is [Messagef] for an error. It wraps each argument that is an error.
func Errorf(format string, args ...any) error {
	e := &Error{Message: Messagef(format, args...)}
	for _, arg := range args {
		if cause, ok := arg.(error); ok {
			e.wrap(cause, Of(cause))
		}
	}
	return e
}

// Configf is [Errorf] for an error that matches [ErrConfig].
func Configf(format string, args ...any) error { return Config(Errorf(format, args...)) }

// Config makes err match [ErrConfig]. It returns nil for nil.
func Config(err error) error {
	if err == nil {
		return nil
	}
	e := Of(err)
	e.Config = true
	return e
}

// At says where the input is bad: "FILE: line 5: CAUSE", or "FILE: CAUSE" if line is 0. It returns nil for nil.
func At(file string, line int64, cause error) error {
	switch {
	case cause == nil:
		return nil
	case line == 0:
		return Located(file, 0, Errorf("%s: %w", file, cause))
	}
	return Located(file, line, Errorf("%s: line %d: %w", file, line, cause))
}

// Located is [At] for an error whose sentence names the place already.
func Located(file string, line int64, err error) error {
	if err == nil {
		return nil
	}
	e := Of(err)
	e.File, e.Line = file, line
	return e
}

// Of returns a new [Error] that reads as err does and wraps it. It has the settings and the place of the
// Errors within err, also where fmt.Errorf or errors.Join has wrapped them. It returns nil for nil.
func Of(err error) *Error {
	if err == nil {
		return nil
	}
	if e, ok := err.(*Error); ok { //nolint:errorlint // A wrapper has text of its own, which is added below.
		same := *e
		same.causes = []error{e}
		return &same
	}
	e := &Error{Message: Message{ForLibrary: err.Error(), ForCommand: err.Error()}}
	for _, cause := range causesOf(err) {
		inner := Of(cause)
		e.wrap(cause, inner)
		e.Message.ForCommand = strings.Replace(e.Message.ForCommand, inner.Error(), inner.AsFlags(), 1)
	}
	e.Config = errors.Is(err, ErrConfig)
	e.causes = []error{err}
	return e
}

func (e *Error) wrap(cause error, inner *Error) {
	e.causes = append(e.causes, cause)
	e.Config = e.Config || inner.Config
	e.File, e.Line = cmp.Or(e.File, inner.File), cmp.Or(e.Line, inner.Line)
}

func causesOf(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return joined.Unwrap()
	}
	if cause := errors.Unwrap(err); cause != nil {
		return []error{cause}
	}
	return nil
}
