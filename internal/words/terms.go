package words

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Terms holds the nouns, in the singular, by which the readers of an input know its parts.
type Terms struct {
	Job    string `json:"job"`
	Task   string `json:"task"`
	Stage  string `json:"stage"`
	Submit string `json:"submit"`
}

// TermsFor returns the terms of a batch system's log, or else those of a trace.
func TermsFor(batchLog bool) Terms {
	if batchLog {
		return Terms{Job: "user", Task: "job", Stage: "session", Submit: "submission"}
	}
	return Terms{Job: "job", Task: "task", Stage: "stage", Submit: "SUBMIT"}
}

// Capital starts one of our own terms with a capital letter.
func Capital(term string) string {
	return strings.ToUpper(term[:1]) + term[1:]
}

// Printable reports whether a terminal or a page would show all of text, which then holds no control character.
func Printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
}

// Name shows a name from the input: as it is, or in quotes with Go's escapes if a part of it could not be
// seen. No two names give the same text.
func Name(name string) string {
	if name == "" || !Printable(name) || name[0] == '"' || name != strings.TrimSpace(name) {
		return strconv.Quote(name)
	}
	return name
}

// Share writes part as a percentage of whole, without rounding it to none or to all.
func Share(part, whole int64) string {
	text := fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(1, whole)))
	switch {
	case text == "0.0%" && part > 0:
		return "under 0.1%"
	case text == "100.0%" && part < whole:
		return "over 99.9%"
	}
	return text
}
