package unpack

import (
	"bytes"
	"errors"
	"regexp"
)

var signatures = []struct {
	offset     int
	mark, what string
}{
	{0, "PK\x03\x04", "a zip archive or an .xlsx workbook, not a trace; unzip it, or save it as CSV"},
	{0, "PK\x05\x06", "an empty zip archive, not a trace"},
	{0, "Obj\x01", "an Avro file, which is not supported; export it as CSV or JSON Lines"},
	{0, "ARROW1", "an Arrow or Feather file, which is not supported; export it as CSV or JSON Lines"},
	{0, "SQLite format 3", "an SQLite database, not a trace; export the table as CSV"},
	{0, "\xd0\xcf\x11\xe0", "an .xls workbook, not a trace; save it as CSV"},
	{0, "%PDF-", "a PDF document, not a trace"},
	{0, "\xfd7zXZ\x00", "compressed with xz, which is not supported; unpack it first"},
	{0, "\x04\x22\x4d\x18", "compressed with LZ4, which is not supported; unpack it first"},
	{0, "7z\xbc\xaf\x27\x1c", "a 7-Zip archive, not a trace; unpack it first"},
	{0, "Rar!\x1a\x07", "a RAR archive, not a trace; unpack it first"},
	{257, "ustar\x00", "a tar archive, not a trace; unpack it first"},
	{257, "ustar  \x00", "a tar archive, not a trace; unpack it first"},
	{0, "\xff\xfe\x00\x00", "UTF-32 text, which is not supported; save it as UTF-8"},
	{0, "\x00\x00\xfe\xff", "UTF-32 text, which is not supported; save it as UTF-8"},
	{0, "version https://git-lfs.", "a Git LFS pointer, not the trace itself; run git lfs pull"},
}

// ForeignError says that a file is in no format that we know, as opposed to a table with something wrong in it.
type ForeignError struct{ error }

func (e *ForeignError) Unwrap() error { return e.error }

// Foreign makes a [ForeignError] with the text of err.
func Foreign(err error) error { return &ForeignError{err} }

// unmarkedUTF16 matches two characters of ASCII in either byte order.
var unmarkedUTF16 = regexp.MustCompile(`^(?:([[:print:]\s]\x00){2}|(\x00[[:print:]\s]){2})`)

// refuseForeign returns an error for a file that we know by its first bytes and do not read.
func refuseForeign(head []byte) error {
	for _, s := range signatures {
		if len(head) >= s.offset && bytes.HasPrefix(head[s.offset:], []byte(s.mark)) {
			return Foreign(errors.New("is " + s.what))
		}
	}
	if unmarkedUTF16.Match(head) {
		return errors.New("seems to be UTF-16 with no byte order mark; save it with one, or as UTF-8")
	}
	return nil
}
