package rows

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/words"
)

// Reject is a bad row.
type Reject struct {
	Line int64
	// Reason names settings by their flags, since it is written for people to read.
	Reason, Text string
}

// MaxRejectBytes is how much of a bad row's text is kept.
const MaxRejectBytes = 1000

// NewReject returns the bad row that starts at line.
func NewReject(line int64, text []byte, cause error) Reject {
	kept := strings.TrimSuffix(string(text[:min(len(text), MaxRejectBytes)]), "\r")
	if len(text) > MaxRejectBytes {
		kept += "..."
	}
	return Reject{Line: line, Reason: fault.Of(cause).AsFlags(), Text: strings.ToValidUTF8(kept, "\uFFFD")}
}

// LineError ends the reading of a file at a line.
type LineError struct {
	Line  int64
	Cause error
	// OfFile means that the Cause is about the whole file, and continues its name.
	OfFile bool
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Cause) }

func (e *LineError) Unwrap() error { return e.Cause }

// fatalError is a fault in one row that puts the whole file in doubt.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

// Fatalf is fault.Errorf for a row that cannot be a [Reject], since it puts the whole file in doubt.
func Fatalf(format string, args ...any) error { return fatalError{fault.Errorf(format, args...)} }

// ErrWidth is the error for a row with the wrong number of cells.
func ErrWidth(found, want int) error {
	return fmt.Errorf("the row has %s, not %d", words.Count(int64(found), "column"), want)
}

// roundedWarning is needed since awk, which rounds, and R, which does not, spell a short number alike.
var roundedWarning = fault.Messagef("some rejected numbers have lost digits, so others such as 1e+09, which were read as exact, may have too")

// Refuse takes a bad row, and returns an error if the reading must stop there.
func (b *Builder) Refuse(line int64, text []byte, cause error) *LineError {
	if errors.Is(cause, errOtherRow) {
		b.Rows++
		return nil
	}
	if _, fatal := errors.AsType[fatalError](cause); fatal || !b.flags.KeepGoing || errors.Is(cause, columns.ErrEitherYear) {
		return &LineError{Line: line, Cause: cause}
	}
	if errors.Is(cause, cell.ErrRounded) && bytes.Contains(text, []byte("e+")) {
		b.Warn(roundedWarning)
	}
	if len(b.Rejects) == 0 {
		b.FirstReject = &LineError{Line: line, Cause: cause}
	}
	b.Rejects = append(b.Rejects, NewReject(line, text, cause))
	return nil
}
