package columns

import (
	"fmt"
	"slices"
	"strings"

	"example.com/jobstages/internal/input/cell"
)

// Test is a condition on one column of a row.
type Test struct {
	Column string
	// Op is one of =, !=, <, <=, > and >=.
	Op string
	// Texts are what = and != compare with, and Number what the others do.
	Texts  []string     `json:",omitempty"`
	Number cell.Decimal `json:",omitzero"`
}

// ParseTest reads a test such as queue=short,long or cores>=8. Its error continues the name of a setting.
func ParseTest(text string) (Test, error) {
	at := strings.IndexAny(text, "=<>")
	if at > 0 && text[at-1:at+1] == "!=" {
		at--
	}
	if at < 0 || strings.TrimSpace(text[:at]) == "" {
		return Test{}, fmt.Errorf("%q is not a test such as COLUMN=A,B, COLUMN!=A or COLUMN>=5", text)
	}
	t := Test{Column: strings.TrimSpace(text[:at]), Op: text[at : at+1]}
	if t.Op != "=" && strings.HasPrefix(text[at+1:], "=") {
		t.Op += "="
	}
	rest := text[at+len(t.Op):]
	if t.Op == "=" && strings.HasPrefix(rest, "=") {
		return Test{}, fmt.Errorf("%q has ==; write one =, or put the value in double quotes", text)
	}
	if t.kind() == Number {
		var err error
		t.Number, err = cell.ParseDecimal(strings.TrimSpace(rest))
		if err != nil {
			return Test{}, fmt.Errorf("%q compares with %q, which %w", text, rest, err)
		}
		return t, nil
	}
	texts, err := splitList(rest)
	if err != nil {
		return Test{}, fmt.Errorf("%q has values that are not a list on one line", text)
	}
	t.Texts = texts
	if len(texts) == 0 {
		t.Texts = []string{""}
	}
	return t, nil
}

func (t *Test) kind() Kind {
	if t.Op == "=" || t.Op == "!=" {
		return Text
	}
	return Number
}

// Passes reports whether the value of the test's column meets it.
func (t *Test) Passes(v *Value) bool {
	if t.kind() == Text {
		listed := slices.ContainsFunc(t.Texts, func(text string) bool { return text == string(v.Text) })
		return listed == (t.Op == "=")
	}
	switch order := v.Number.Cmp(t.Number); {
	case !v.Present:
		return false
	case order == 0:
		return len(t.Op) == 2
	default:
		return (order < 0) == (t.Op[0] == '<')
	}
}
