package listing

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
)

const (
	formWords = `parquet|pq|csv|tsv|psv|jsonl?|ndjson|swf|txt|xlsx|tar|tgz|zip|7z|gz|gzip|zstd?|bz2|xz|snappy`
	copyWords = `bak|bk|bkp|backups?|old|orig|original|copy|saved?|prev|previous`
	copyMarks = `[ ._-]+(` + copyWords + `)|\.(` + copyWords + `)\d+| copy \d+| ?\(\d+\)`
)

// These match what is added to a name to make that of a backup, a copy or a second form. A folder may be
// called just "backup" or "json".
var (
	addedToFile   = regexp.MustCompile(`(?i)^copy of |(\.(` + formWords + `)|` + copyMarks + `)+$`)
	addedToFolder = regexp.MustCompile(`(?i)^copy of |([._-](` + formWords + `)|` + copyMarks + `)+$|^(` + formWords + `|` + copyWords + `)$`)
)

// entry is a file, or a folder above one.
type entry struct {
	name, stem string
	// typed means that the user gave it, or something below it, as an input.
	typed bool
	// isRead means that some file of it is.
	isRead bool
}

// checkRepeats refuses a file or folder that is named as another's backup, copy or second form, and was not
// dropped as having its bytes. If the user typed both, it returns their names instead. Where repeats are
// dropped, neither does harm.
func checkRepeats(ctx context.Context, listed, read []store.File, o input.Options) (twice []string, err error) {
	// A run has one kind of log, so one file shows whether repeats are dropped by default.
	dropsRepeats := sync.OnceValue(func() bool {
		i := slices.IndexFunc(read, func(f store.File) bool { return f.Size > 0 })
		if o.Spec.Dedup || o.Spec.KeepRepeats || i < 0 {
			return o.Spec.Dedup
		}
		report, _ := input.Probe(ctx, read[i], o) // Reading it will report an error.
		return report.BatchLog
	})
	byStem := entriesByStem(listed, read)
	for _, stem := range slices.Sorted(maps.Keys(byStem)) {
		alike := byStem[stem]
		slices.SortFunc(alike, func(a, b *entry) int { return originalFirst(a.name, b.name, a.typed, b.typed) })
		for _, e := range alike[1:] {
			switch {
			case !e.isRead, dropsRepeats():
			case e.typed:
				twice = append(twice, alike[0].name+" and "+e.name)
			default:
				return nil, fault.Errorf("%s and %s are named as a file and its backup, copy or second form, but their bytes differ; "+
					"name those to read, or set {dedup} to count a row that is in both once", alike[0].name, e.name)
			}
		}
	}
	return twice, nil
}

// entriesByStem groups the files, and the folders above them, whose paths are the same less all that may have
// been added to the names in them. Below a folder that the user typed, its name counts as it is.
func entriesByStem(listed, read []store.File) map[string][]*entry {
	isRead := make(map[string]bool, len(read))
	for _, f := range read {
		isRead[f.Name] = true
	}
	entries, byStem := map[string]*entry{}, map[string][]*entry{}
	for _, f := range listed {
		segments, outerStem := strings.Split(f.Name, "/"), ""
		for i, base := range segments {
			name, isFile := strings.Join(segments[:i+1], "/"), i == len(segments)-1
			e := entries[name]
			if e == nil {
				e = &entry{name: name, stem: path.Join(outerStem, stemOf(base, isFile)), typed: f.Named || isWithin(f.Input, name)}
				entries[name] = e
				if e.stem != outerStem {
					byStem[e.stem] = append(byStem[e.stem], e)
				}
			}
			e.isRead = e.isRead || isRead[f.Name]
			outerStem = e.stem
			if e.typed {
				outerStem = path.Clean(name)
			}
		}
	}
	maps.DeleteFunc(byStem, func(_ string, alike []*entry) bool { return len(alike) < 2 })
	return byStem
}

func stemOf(base string, isFile bool) string {
	switch {
	case isFile:
		return addedToFile.ReplaceAllString(base, "")
	case strings.Contains(base, "="): // Partitions differ, however alike their names.
		return base
	}
	return addedToFolder.ReplaceAllString(base, "")
}
