// Package shell writes commands that a user can paste into a POSIX shell.
package shell

import (
	"fmt"
	"regexp"
	"strings"

	"example.com/jobstages/internal/words"
)

// plainWord needs no quotes. It cannot start with =, which zsh would expand to a program's path.
var plainWord = regexp.MustCompile(`^[\w./:,+@%-][\w./:,+@%=-]*$`)

// Quote returns text as one argument. A terminal would act on a control character that is pasted into
// it, even within quotes, so such text takes the form $'…' of bash, zsh and POSIX.1-2024.
func Quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	if words.Printable(text) {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	var b strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || strings.IndexByte(`'\!`, c) >= 0 {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return "$'" + b.String() + "'"
}

// Join returns the command line that has these arguments.
func Join(args ...string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = Quote(arg)
	}
	return strings.Join(quoted, " ")
}
