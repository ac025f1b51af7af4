package listing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
)

// formats lists the endings that tell one form of a table from another, the preferred one first. "" is a
// folder, or a file with no such ending.
var formats = []string{"parquet", "pq", "", "csv", "tsv", "psv", "jsonl", "ndjson", "json", "swf", "txt", "xlsx", "tar", "tgz", "zip", "7z"}

var (
	formEnding = regexp.MustCompile(`(?i)(?:\.(?:snappy|gz|gzip|zstd))?(?:[._-](` + strings.Join(slices.DeleteFunc(slices.Clone(formats),
		func(f string) bool { return f == "" }), "|") + `))?(?:\.(?:gz|zst|bz2|xz))*$`)
	partNumber = regexp.MustCompile(`\d+(-of-\d+)?$`)
	// publishedName matches the parts of the 2019 trace, which Google gives both as JSON and as Parquet.
	publishedName = regexp.MustCompile(`_events-\d{12}\.(json|parquet)\.gz$`)
	copyWord      = regexp.MustCompile(`(?i)(^|[^a-z])(bak|bkp|backups?|old|orig|original|copy|saved?|prev|previous|te?mp)([^a-z]|$)`)
)

// splitForm splits part-3.csv.gz into "part-3" and "csv".
func splitForm(base string) (stem, format string) {
	m := formEnding.FindStringSubmatch(base)
	return strings.TrimSuffix(base, m[0]), strings.ToLower(m[1])
}

// entry is a file, or a folder with all that was listed below it.
type entry struct {
	name         string
	stem, format string
	files        []store.File
	dropped      bool
}

// dropCopies takes sorted files whose names share a folder that is depth bytes long, and returns those to read.
func (c *chooser) dropCopies(ctx context.Context, files []store.File, depth int) (kept []store.File, err error) {
	var entries []*entry
	for len(files) > 0 {
		base, _, isFolder := strings.Cut(files[0].Name[depth:], "/")
		e := &entry{name: files[0].Name[:depth] + base}
		n := 1
		for isFolder && n < len(files) && strings.HasPrefix(files[n].Name, e.name+"/") {
			n++
		}
		e.files, files = files[:n], files[n:]
		if isFolder {
			e.files, err = c.dropCopies(ctx, e.files, len(e.name)+1)
			if err != nil {
				return nil, err
			}
		}
		// Partitions differ however alike their names, and .. is not named after .
		if !isFolder || !strings.Contains(base, "=") && base != "." {
			e.stem, e.format = splitForm(base)
		}
		entries = append(entries, e)
	}
	c.dropBackups(ctx, entries)
	// Of a.csv and a.csv.gz, either may be missing for some parts. But each export cuts a table into parts
	// in its own way, so a format is taken whole or not at all.
	err = cmp.Or(
		c.dropForms(ctx, entries, func(e *entry) (string, string) { return e.stem + "." + e.format, e.name }),
		c.dropForms(ctx, entries, func(e *entry) (string, string) { return partNumber.ReplaceAllString(e.stem, ""), e.format }),
	)
	for _, e := range entries {
		if !e.dropped {
			kept = append(kept, e.files...)
		}
	}
	return kept, err
}

// mayDrop reports whether f is neither what the user named, nor a folder above that, nor a pipe.
func (c *chooser) mayDrop(f form) bool {
	return !slices.ContainsFunc(f, func(e *entry) bool {
		return slices.ContainsFunc(c.patterns, func(p string) bool { return strings.HasPrefix(path.Clean(p)+"/", path.Clean(e.name)+"/") })
	}) && !f.hasPipe()
}

func (c *chooser) drop(f, kept form, remark string) {
	for _, e := range f {
		e.dropped = true
	}
	c.count("copies", len(f.files()))
	c.copies = append(c.copies, fmt.Sprintf("%v but not %v%s", kept, f, remark))
}

func (c *chooser) warnOfCopy(a, b form) {
	c.possibleCopies = append(c.possibleCopies, min(a.String(), b.String())+" and "+max(a.String(), b.String()))
}

// dropBackups looks at each entry whose name is a neighbour's with something added: it may be a backup, a
// further part or a rotated log. In a folder that the user gave, only an ending such as .bak can drop it.
func (c *chooser) dropBackups(ctx context.Context, entries []*entry) {
	byStem := map[string]*entry{}
	for _, e := range entries {
		byStem[e.stem] = e
	}
	delete(byStem, "")
	for _, e := range entries {
		from, added := e.origin(byStem)
		if from == nil {
			continue
		}
		backup, original := form{e}, form{from}
		isBackup := backupName.MatchString(path.Base(e.name))
		marked := isBackup || copyWord.MatchString(added)
		alike := marked || backup.size() == original.size()
		if alike && (isBackup || c.inTrace) && c.mayDrop(backup) && !original.hasPipe() {
			a, b := sampleOf(ctx, from.files, c.options), sampleOf(ctx, e.files, c.options)
			switch shared := countShared(a, b); {
			case a.batchLog && b.batchLog: // Either may have a job's latest record, and repeats are dropped anyway.
				c.warnOfCopy(original, backup)
			case b.within(a, shared):
				c.drop(backup, original, "")
			case marked && 2*shared > len(b.events):
				c.drop(backup, original, ", an earlier version with some other rows")
			case shared > 0 || marked:
				c.warnOfCopy(original, backup)
			}
		} else if marked || strings.ContainsAny(added[:1], " (.") && path.Ext(from.stem) != ".log" || alike && c.repeats(ctx, backup, original) {
			c.warnOfCopy(original, backup)
		}
	}
}

func (c *chooser) repeats(ctx context.Context, a, b form) bool {
	return !a.hasPipe() && !b.hasPipe() && countShared(sampleOf(ctx, a.files(), c.options), sampleOf(ctx, b.files(), c.options)) > 0
}

// origin returns the neighbour after which e may be named, and what was added to the name.
func (e *entry) origin(byStem map[string]*entry) (original *entry, added string) {
	if stem, ok := strings.CutPrefix(e.stem, "Copy of "); ok {
		return byStem[stem], "copy"
	}
	for end := len(e.stem) - 1; end > 0; end-- {
		if strings.IndexByte(" (._-", e.stem[end]) >= 0 && byStem[e.stem[:end]] != nil {
			return byStem[e.stem[:end]], e.stem[end:]
		}
	}
	// A folder such as backup/ that holds a file of the same name as one beside it.
	if e.files[0].Name != e.name && e.stem != "" && copyWord.FindString(e.stem) == e.stem {
		for _, f := range e.files {
			if stem, _ := splitForm(path.Base(f.Name)); byStem[stem] != nil && byStem[stem] != e {
				return byStem[stem], e.stem
			}
		}
	}
	return nil, ""
}

// form is the entries that hold a table, or one of its parts, in one format.
type form []*entry

func (f form) files() (files []store.File) {
	for _, e := range f {
		files = append(files, e.files...)
	}
	return files
}

func (f form) size() (bytes int64) {
	for _, file := range f.files() {
		bytes += file.Size
	}
	return bytes
}

func (f form) hasPipe() bool {
	return slices.ContainsFunc(f.files(), func(file store.File) bool { return file.Size == 0 && store.IsStream(file.Path) })
}

// isPublished reports whether f is a table of the 2019 trace, in Google's bucket or too large to compare.
func (f form) isPublished() bool {
	const maxBytes = 32 << 20
	return publishedName.MatchString(f[0].name) && (strings.HasPrefix(f[0].name, "gs://clusterdata_2019_") || f.size() > maxBytes)
}

func (f form) sharesStem(other form) bool {
	return slices.ContainsFunc(f, func(a *entry) bool {
		return slices.ContainsFunc(other, func(b *entry) bool { return a.stem == b.stem })
	})
}

func (f form) String() string {
	if len(f) == 1 {
		return f[0].name
	}
	return fmt.Sprintf("%s with the rest of its %d parts", f[0].name, len(f))
}

// preferred orders forms: one with fewer files may be half converted, and a.csv.gz, which sorts after
// a.csv, has a checksum.
func preferred(a, b form) int {
	return cmp.Or(len(b.files())-len(a.files()), slices.Index(formats, a[0].format)-slices.Index(formats, b[0].format),
		strings.Compare(b[0].name, a[0].name))
}

// dropForms compares the forms of each table, which key names for an entry. Forms that share no part's
// name complete each other.
func (c *chooser) dropForms(ctx context.Context, entries []*entry, key func(*entry) (table, form string)) error {
	tables := map[string]map[string]form{}
	for _, e := range entries {
		if e.dropped || e.stem == "" {
			continue
		}
		table, name := key(e)
		if tables[table] == nil {
			tables[table] = map[string]form{}
		}
		tables[table][name] = append(tables[table][name], e)
	}
	for _, table := range slices.Sorted(maps.Keys(tables)) {
		forms := slices.SortedFunc(maps.Values(tables[table]), preferred)
		for i, second := range forms {
			for _, first := range forms[:i] {
				if first[0].dropped || second[0].dropped || !first.sharesStem(second) {
					continue
				}
				if err := c.chooseForm(ctx, first, second); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// chooseForm drops the form whose rows the other has too.
func (c *chooser) chooseForm(ctx context.Context, first, second form) error {
	switch {
	case !c.mayDrop(second) || first.hasPipe():
		c.warnOfCopy(first, second)
		return nil
	case first.isPublished() && second.isPublished():
		c.drop(second, first, ", which is taken to be the same, as Google publishes it")
		return nil
	}
	a, b := sampleOf(ctx, first.files(), c.options), sampleOf(ctx, second.files(), c.options)
	switch shared := countShared(a, b); {
	case a.batchLog && b.batchLog: // As for a backup.
		c.warnOfCopy(first, second)
	case b.rows == 0 && b.err != nil && !errors.Is(b.err, input.ErrCutShort):
		c.drop(second, first, ", as "+fault.Of(b.err).AsFlags())
	case b.within(a, shared) && (shared > 0 || b.err == nil):
		c.drop(second, first, "")
	case a.within(b, shared) && a.err == nil && c.mayDrop(first):
		c.drop(first, second, "")
	case shared > 0 && cmp.Or(a.err, b.err) == nil:
		return fmt.Errorf("%v and %v share some rows, and each has rows that the other lacks; name the files to read, or remove one form", first, second)
	default:
		c.warnOfCopy(first, second)
	}
	return nil
}
