package listing

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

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

// sameParts finds the published parts that are in two folders.
func sameParts(files []store.File) []string {
	var pairs []string
	first := map[string]string{}
	for _, f := range files {
		dir, base := path.Split(f.Name)
		stem, _ := splitForm(base)
		if other, seen := first[stem]; seen && dir+path.Base(other) != other {
			pairs = append(pairs, other+" and "+f.Name)
		} else if strings.Contains(stem, "-of-") {
			first[stem] = f.Name
		}
	}
	return pairs
}
