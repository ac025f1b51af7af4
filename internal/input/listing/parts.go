package listing

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/words"
)

// partName matches the name of a part in a series that skips no number: part-00003-of-00500.csv.gz, part-3.csv
// or instance_events-000000000003.json.gz. It leaves out numbers that could be dates, and Spark's
// part-00003-UUID-c000.csv, since Spark writes no file for an empty partition.
var partName = regexp.MustCompile(`^(.*(?:part|shard)[-_.]?|.*events-0{7})(\d{1,5})(-of-\d+)?(?:\.[a-z][a-z0-9.]*)?$`)

// checkParts refuses a hole in numbered parts, which would cut the stages that reach over it with nothing to
// show that. If the user has picked the parts, by their names or by a glob's list, it returns the hole instead.
func checkParts(files []store.File, o input.Options) (missing []string, err error) {
	if o.Spec.AllowMissingParts {
		return nil, nil
	}
	missing = missingParts(files)
	isUnpicked := func(f store.File) bool {
		return !f.Named && !strings.ContainsAny(f.Input, "[{") && partName.MatchString(path.Base(f.Name))
	}
	if len(missing) == 0 || !slices.ContainsFunc(files, isUnpicked) {
		return missing, nil
	}
	return nil, fault.Errorf("the numbered parts of the %s have a hole (missing: %s), which would cut stages and leave out jobs; "+
		"fetch what is missing, name the parts to read, or set {allow_missing_parts}", o.Table, words.FirstFew(missing))
}

func missingParts(files []store.File) []string {
	series := map[string][]int{}
	for _, f := range files {
		// The writer of a partitioned table may number the files of all its folders together, and only some may be read.
		if m := partName.FindStringSubmatch(path.Base(f.Name)); m != nil && (m[3] != "" || !strings.Contains(f.Name, "=")) {
			n, _ := strconv.Atoi(m[2]) // It has few digits.
			series[m[1]+m[3]] = append(series[m[1]+m[3]], n)
		}
	}
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(series)) {
		numbers := series[name]
		slices.Sort(numbers)
		for i, n := range numbers[1:] {
			if first := numbers[i] + 1; first == n-1 {
				missing = append(missing, fmt.Sprintf("part %d", first))
			} else if first < n {
				missing = append(missing, fmt.Sprintf("parts %d to %d", first, n-1))
			}
		}
	}
	return missing
}

// publishedPart matches a part of the 2019 trace. Its groups are the table, with its folder, and the form.
var publishedPart = regexp.MustCompile(`^(.*_events)-\d{12}\.(json|parquet)\.gz$`)

// OneForm drops one of the two forms in which Google publishes a table of the 2019 trace, and says which. The
// one with fewer parts may be half fetched. With equally many it keeps Parquet, which is faster to read.
func OneForm(files []store.File) (kept []store.File, choices []string) {
	tables, forms := make([]string, len(files)), make([]string, len(files))
	parts := map[string]int{}
	for i, f := range files {
		if m := publishedPart.FindStringSubmatch(f.Name); m != nil {
			tables[i], forms[i] = m[1], m[2]
			parts[m[1]+m[2]]++
		}
	}
	for i, f := range files {
		best := "parquet"
		if parts[tables[i]+"json"] > parts[tables[i]+"parquet"] {
			best = "json"
		}
		if f.Named || forms[i] == "" || forms[i] == best {
			kept = append(kept, f)
		} else {
			choices = append(choices, fmt.Sprintf("%s-*.%s.gz but not *.%s.gz", tables[i], best, forms[i]))
		}
	}
	return kept, slices.Compact(choices)
}
