package store

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// partName matches part-00003-of-00500.csv.gz, instance_events-000000000003.json.gz, and Spark's
	// part-00003-UUID-c000.csv.
	partName    = regexp.MustCompile(`^(.*(?:part|shard|events)[-_.]?)(\d+)(-of-\d+|-[0-9a-f]{8}-[^.]*)?(?:\.[a-z][a-z0-9.]*)?$`)
	compression = regexp.MustCompile(`\.(gz|zst|bz2)$`)
)

// Doubts returns a warning for each sign, in the names alone, that the files are not the table just once.
func (l Listing) Doubts(table string) []string {
	var doubts []string
	if missing := l.holes(); len(missing) > 0 {
		doubts = append(doubts, fmt.Sprintf("the numbered parts of the %s have a hole (missing: %s), so stages may be cut and jobs left out",
			table, some(missing)))
	}
	if twins := l.twins(); len(twins) > 0 {
		doubts = append(doubts, fmt.Sprintf("some %s seem to be there twice (%s), and count twice without --dedup", table, some(twins)))
	}
	if len(l.Unfinished) > 0 {
		doubts = append(doubts, fmt.Sprintf("unfinished downloads among the %s were passed over (%s)", table, some(l.Unfinished)))
	}
	return doubts
}

func (l Listing) holes() []string {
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

// twins finds a file beside its own unpacked copy, and a published part that is in two folders.
func (l Listing) twins() []string {
	var twins []string
	first := map[string]string{}
	for _, f := range l.Files {
		key := compression.ReplaceAllString(f.Name, "")
		if strings.Contains(path.Base(key), "-of-") {
			key = path.Base(key)
		}
		if other, seen := first[key]; seen {
			twins = append(twins, other+" and "+f.Name)
		} else {
			first[key] = f.Name
		}
	}
	return twins
}

func some(items []string) string {
	const most = 5
	if len(items) > most {
		return fmt.Sprintf("%s, and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
