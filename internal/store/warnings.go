package store

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/internal/sdk/fault"
)

// partName matches part-00003-of-00500.csv.gz, instance_events-000000000003.json.gz, and Spark's
// part-00003-UUID-c000.csv.
var partName = regexp.MustCompile(`^(.*(?:part|shard|events)[-_.]?)(\d+)(-of-\d+|-[0-9a-f]{8}-[^.]*)?(?:\.[a-z][a-z0-9.]*)?$`)

// Messages warns of what was skipped, and of each sign that the files hold too little or too much of the table.
func (l Listing) Messages(table string) []fault.Message {
	var warnings []fault.Message
	for _, w := range []struct {
		format string
		items  []string
	}{
		{"the numbered parts of the %s have a hole (missing: %s), so stages may be cut and jobs left out", l.missingParts()},
		{"some %s seem to be there twice (%s), and count twice without {dedup}", slices.Concat(l.possibleCopies, l.samePart())},
		{"unfinished downloads among the %s were skipped (%s)", l.unfinished},
		{"backups and copies among the %s were skipped, so that nothing counts twice (%s)", l.copies},
		{"the %s are there twice, in different forms, and one was read (%s)", l.forms},
	} {
		if len(w.items) > 0 {
			warnings = append(warnings, fault.Messagef(w.format, table, firstFew(w.items)))
		}
	}
	return warnings
}

func (l Listing) missingParts() []string {
	series := map[string][]int{}
	for _, f := range l.Files {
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

// samePart finds a published part that is in two folders.
func (l Listing) samePart() []string {
	var samePart []string
	first := map[string]string{}
	for _, f := range l.Files {
		dir, base := path.Split(f.Name)
		stem, _, _ := splitForm(base)
		if other, seen := first[stem]; seen && dir+path.Base(other) != other {
			samePart = append(samePart, other+" and "+f.Name)
		} else if strings.Contains(stem, "-of-") {
			first[stem] = f.Name
		}
	}
	return samePart
}

func firstFew(items []string) string {
	const most = 5
	if len(items) > most {
		return fmt.Sprintf("%s, and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
