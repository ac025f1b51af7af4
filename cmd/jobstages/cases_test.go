package main

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/testenv"
)

// A case is a txtar archive: what it shows, some rules, the input files, and the standard output in "want".
//
//	run:     the arguments, in the folder of the files
//	columns: compare only these columns of the CSV, with no header
//	warn:    a pattern that standard error must match
//	refuse:  the run may fail with a message that matches this pattern; with no want, it must
var (
	caseFile = regexp.MustCompile(`(?m)^-- (.+) --\n`)
	caseRule = regexp.MustCompile(`(?m)^([a-z]+): (.*)$`)
	caseWord = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
)

func TestCases(t *testing.T) {
	paths, err := filepath.Glob(testenv.Testdata(t, "cases") + "/*/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			runCase(t, testenv.ReadFile(t, path))
		})
	}
}

func runCase(t *testing.T, archive string) {
	parts, rules, files := caseFile.Split(archive, -1), map[string]string{}, map[string]string{}
	for _, rule := range caseRule.FindAllStringSubmatch(parts[0], -1) {
		rules[rule[1]] = rule[2]
	}
	var args []string
	for _, word := range caseWord.FindAllString(rules["run"], -1) {
		args = append(args, strings.Trim(word, `'"`))
	}
	p := program(t, append(args, "--quiet")...)
	for i, name := range caseFile.FindAllStringSubmatch(archive, -1) {
		files[name[1]] = parts[i+1]
		if path := filepath.Join(p.Dir, name[1]); name[1] != "want" {
			testenv.Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
			testenv.Must(t, os.WriteFile(path, []byte(parts[i+1]), 0o666))
		}
	}

	says := func(pattern string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(p.err.String()) }
	want, hasResult := files["want"]
	switch status := p.status(t); {
	case status != 0 && (rules["refuse"] == "" || !says(rules["refuse"])):
		t.Errorf("exit status %d: %s", status, &p.err)
	case status != 0:
	case !hasResult:
		t.Errorf("it was not refused: %s", &p.out)
	case !says(rules["warn"]):
		t.Errorf("no warning matches %s: %s", rules["warn"], &p.err)
	default:
		if diff := cmp.Diff(want, keepColumns(t, p.out.String(), rules["columns"])); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func keepColumns(t *testing.T, table, columns string) string {
	if columns == "" {
		return table
	}
	rows, err := csv.NewReader(strings.NewReader(table)).ReadAll()
	testenv.Must(t, err)
	kept := ""
	for _, row := range rows[1:] {
		var cells []string
		for name := range strings.SplitSeq(columns, ",") {
			cells = append(cells, row[slices.Index(rows[0], name)])
		}
		kept += strings.Join(cells, ",") + "\n"
	}
	return kept
}
