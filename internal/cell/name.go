package cell

import (
	"regexp"
	"strings"
	"unicode"
)

// Name reduces a column's or an event type's name to its letters and digits, in lower case, so that
// "Job ID", "job_id" and "jobId" compare equal.
func Name(name string) string {
	return string(AppendName(nil, name))
}

// AppendName appends [Name] of name to dst.
func AppendName(dst []byte, name string) []byte {
	for _, r := range name {
		switch {
		case r == 'µ' || r == 'μ':
			dst = append(dst, 'u')
		case r > unicode.MaxASCII && unicode.IsLetter(r):
			dst = append(dst, '?')
		case r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)):
			dst = append(dst, byte(unicode.ToLower(r)))
		}
	}
	return dst
}

var word = regexp.MustCompile(`\p{Lu}+[\p{Ll}\d]*|[\p{Ll}\d]+`)

// Words splits a name at punctuation and before capitals, and reduces each word as [Name] does.
func Words(name string) []string {
	return strings.Fields(word.ReplaceAllStringFunc(strings.Map(blankOut, name), func(w string) string { return " " + Name(w) }))
}

func blankOut(r rune) rune {
	if unicode.IsLetter(r) || unicode.IsDigit(r) {
		return r
	}
	return ' '
}
