package spec

import (
	"fmt"
	"slices"
	"strings"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/sdk/fault"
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

func (s *Spec) parseTests() error {
	settings := [2]fault.Setting{Tasks: "where", Jobs: "job_where"}
	for table, texts := range [2][]string{Tasks: s.Where, Jobs: s.JobWhere} {
		for _, text := range texts {
			test, err := parseTest(text, cell.Marks[s.Layout.Decimal])
			if err != nil {
				return fault.Errorf("%v %w", settings[table], err)
			}
			s.Tests[table] = append(s.Tests[table], test)
		}
	}
	return nil
}

// parseTest reads a test such as queue=short,long or cores>=8. Its error continues the name of a setting.
func parseTest(text string, mark cell.Mark) (Test, error) {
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
	if t.ByNumber() {
		// A number that can be read in one way only may have either mark, whichever the files have.
		number := []byte(strings.TrimSpace(rest))
		if plain, err := mark.Plain(nil, number); err == nil {
			number = plain
		}
		var err error
		t.Number, err = cell.ParseAmount(number)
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

// TestFor returns the text of the test that keeps the rows with this value in a column.
func TestFor(column, value string) string {
	if strings.ContainsAny(value, ",\"\r\n") || value != strings.TrimSpace(value) || strings.HasPrefix(value, "=") {
		value = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
	}
	return column + "=" + value
}

// ByNumber reports whether the test compares numbers, and not texts.
func (t *Test) ByNumber() bool { return t.Op != "=" && t.Op != "!=" }

// PassesText reports whether a text meets a test that is not [Test.ByNumber].
func (t *Test) PassesText(text []byte) bool {
	listed := slices.ContainsFunc(t.Texts, func(listed string) bool { return listed == string(text) })
	return listed == (t.Op == "=")
}

// PassesNumber reports whether a number meets a test that is [Test.ByNumber].
func (t *Test) PassesNumber(n cell.Decimal) bool {
	order := n.Cmp(t.Number)
	if order == 0 {
		return len(t.Op) == 2
	}
	return (order < 0) == (t.Op[0] == '<')
}
