package listing

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"

	"example.com/jobstages/internal/store"
)

// partName matches part-00003-of-00500.csv.gz, instance_events-000000000003.json.gz, and Spark's
// part-00003-UUID-c000.csv.
var partName = regexp.MustCompile(`^(.*(?:part|shard|events)[-_.]?)(\d+)(-of-\d+|-[0-9a-f]{8}-[^.]*)?(?:\.[a-z][a-z0-9.]*)?$`)

func missingParts(files []store.File) []string {
	series := map[string][]int{}
	for _, f := range files {
		if m := partName.FindStringSubmatch(path.Base(f.Name)); m != nil {
			if n, err := strconv.Atoi(m[2]); err == nil {
				series[m[1]+m[3]] = append(series[m[1]+m[3]], n)
			}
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
