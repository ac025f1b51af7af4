package words

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

var controlEscaper = func() *strings.Replacer {
	var pairs []string
	for r := range rune(0xa0) {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			pairs = append(pairs, string(r), fmt.Sprintf(`\u%04x`, r))
		}
	}
	return strings.NewReplacer(pairs...)
}()

// EscapeControls writes the characters that a terminal would act on as JSON does, such as \u001b. Line
// feeds and tabs stay.
func EscapeControls(text string) string { return controlEscaper.Replace(text) }

// ForTerminal returns w or, if that is a terminal, a writer that applies [EscapeControls].
func ForTerminal(w io.Writer) io.Writer {
	if !IsTerminal(w) {
		return w
	}
	return &escapingWriter{to: w}
}

// IsTerminal does not ask a pipe for its descriptor, which would make its writes block for good.
func IsTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && term.IsTerminal(int(f.Fd()))
}

type escapingWriter struct {
	to io.Writer
	// held is the first byte of what may be a control character, if a write ended there.
	held []byte
}

func (w *escapingWriter) Write(p []byte) (int, error) {
	text := append(w.held, p...)
	whole := bytes.TrimSuffix(text, []byte{0xc2})
	w.held = text[len(whole):]
	_, err := controlEscaper.WriteString(w.to, string(whole))
	return len(p), err
}
