package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// formats lists the endings that tell one form of a table from another, the preferred one first. "" is a
// folder, or a file with no such ending.
var formats = []string{"parquet", "pq", "", "csv", "tsv", "psv", "jsonl", "ndjson", "json", "swf", "txt", "xlsx", "tar", "tgz", "zip", "7z"}

var (
	formEnding = regexp.MustCompile(`(?i)(?:\.(?:snappy|gz|gzip|zstd))?(?:[._-](` + strings.Join(slices.DeleteFunc(slices.Clone(formats),
		func(f string) bool { return f == "" }), "|") + `))?((?:\.(?:gz|zst|bz2|xz))*)$`)
	partNumber = regexp.MustCompile(`\d+(-of-\d+)?$`)
	copyWord   = regexp.MustCompile(`(?i)(^|[^a-z])(bak|bkp|backups?|old|orig|original|copy|saved?|prev|previous|te?mp)([^a-z]|$)`)
)

// splitForm splits part-3.csv.gz into "part-3", "csv" and true.
func splitForm(base string) (stem, format string, compressed bool) {
	m := formEnding.FindStringSubmatch(base)
	return strings.TrimSuffix(base, m[0]), strings.ToLower(m[1]), m[0] != "" && !strings.EqualFold(m[0][1:], m[1])
}

// entry is a file, or a folder with all that was listed below it.
type entry struct {
	name         string
	stem, format string
	compressed   bool
	files        []File
	dropped      bool
}

// duplicateFilter finds the entries of one folder that repeat their neighbours.
type duplicateFilter struct {
	*Listing
	entries []*entry
	// explicit holds what the user named, and the folders above it.
	explicit map[string]bool
}

// dropDuplicates skips backups, copies and second forms that lie beside what they repeat. What the user
// named stays, and only brings a warning.
func (l *Listing) dropDuplicates(ctx context.Context) error {
	l.sort()
	explicit := map[string]bool{}
	for _, name := range l.named {
		for name = path.Clean(name); !explicit[name]; name = path.Dir(name) {
			explicit[name] = true
		}
	}
	var err error
	l.Files, err = l.filter(ctx, l.Files, 0, explicit)
	return err
}

// filter takes sorted files whose names share a folder that is depth bytes long, and returns those to read.
func (l *Listing) filter(ctx context.Context, files []File, depth int, explicit map[string]bool) (kept []File, err error) {
	s := duplicateFilter{Listing: l, explicit: explicit}
	for len(files) > 0 {
		base, _, isFolder := strings.Cut(files[0].Name[depth:], "/")
		e := &entry{name: files[0].Name[:depth] + base}
		n := 1
		for isFolder && n < len(files) && strings.HasPrefix(files[n].Name, e.name+"/") {
			n++
		}
		e.files, files = files[:n], files[n:]
		e.stem, e.format, e.compressed = splitForm(base)
		if isFolder && (strings.Contains(base, "=") || base == ".") {
			e.stem = "" // Partitions differ however alike their names, and .. is not named after .
		}
		s.entries = append(s.entries, e)
	}
	if err := errors.Join(s.dropCopies(ctx), s.dropForms()); err != nil {
		return nil, err
	}
	for _, e := range s.entries {
		if e.dropped {
			continue
		}
		if e.files[0].Name != e.name {
			e.files, err = l.filter(ctx, e.files, len(e.name)+1, explicit)
			if err != nil {
				return nil, err
			}
		}
		kept = append(kept, e.files...)
	}
	return kept, nil
}

// drop skips e, which repeats original, unless the user named it.
func (s duplicateFilter) drop(e, original *entry) {
	e.dropped = !s.explicit[path.Clean(e.name)]
	if !e.dropped {
		s.warnOfCopy(e, original)
	}
}

func (s duplicateFilter) warnOfCopy(e, original *entry) {
	s.possibleCopies = append(s.possibleCopies, min(e.name, original.name)+" and "+max(e.name, original.name))
}

// dropCopies looks at each entry whose name is a neighbour's with something added. It is a copy if the
// addition says so, or if the bytes are the same. Otherwise it may be a further part or a rotated log.
// In a folder or a glob that the user gave, even events_old.csv may hold earlier events, so it only warns.
func (s duplicateFilter) dropCopies(ctx context.Context) error {
	byStem := map[string]*entry{}
	for _, e := range s.entries {
		byStem[e.stem] = e
	}
	delete(byStem, "")
	for _, e := range s.entries {
		original, added := e.origin(byStem)
		if original == nil {
			continue
		}
		isCopy := copyWord.MatchString(added)
		if !isCopy {
			var err error
			isCopy, err = sameContent(ctx, e.files, original.files)
			if err != nil {
				return err
			}
		}
		if isCopy && s.inTrace {
			e.dropped = true
			s.copies = append(s.copies, e.name)
		} else if isCopy || strings.ContainsAny(added[:1], " (.") && path.Ext(original.stem) != ".log" {
			s.warnOfCopy(e, original)
		}
	}
	return nil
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
			if stem, _, _ := splitForm(path.Base(f.Name)); byStem[stem] != nil && byStem[stem] != e {
				return byStem[stem], e.stem
			}
		}
	}
	return nil, ""
}

func sameContent(ctx context.Context, a, b []File) (bool, error) {
	if !slices.EqualFunc(a, b, func(a, b File) bool { return a.Size == b.Size && !IsStream(a.Path) && !IsStream(b.Path) }) {
		return false, nil
	}
	for i := range a {
		sumA, errA := checksum(ctx, a[i])
		sumB, errB := checksum(ctx, b[i])
		if err := cmp.Or(errA, errB); err != nil || !bytes.Equal(sumA, sumB) {
			return false, err
		}
	}
	return true, nil
}

func checksum(ctx context.Context, f File) ([]byte, error) {
	r, err := Open(ctx, f.Path)
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, r)
	return hash.Sum(nil), opError("read", f.Name, cmp.Or(err, r.Close()))
}

// dropForms keeps one of a.csv and a.csv.gz, and one format of each numbered series that is there in several.
func (s duplicateFilter) dropForms() error {
	series := map[string]map[string]form{}
	for _, e := range s.entries {
		if e.dropped || e.stem == "" {
			continue
		}
		name := partNumber.ReplaceAllString(e.stem, "")
		if series[name] == nil {
			series[name] = map[string]form{}
		}
		if series[name][e.format] == nil {
			series[name][e.format] = form{}
		}
		parts := series[name][e.format]
		if other := parts[e.stem]; other != nil {
			// The compressed one has a checksum, and the other may be half unpacked.
			if other.compressed || !e.compressed {
				e, other = other, e
			}
			s.drop(other, e)
			if other.dropped {
				s.forms = append(s.forms, e.name+" but not "+path.Base(other.name))
			}
		}
		parts[e.stem] = e
	}
	for _, name := range slices.Sorted(maps.Keys(series)) {
		if err := s.chooseFormat(slices.Collect(maps.Values(series[name]))); err != nil {
			return err
		}
	}
	return nil
}

// form is the entries of one series in one format, by their stems.
type form map[string]*entry

func (f form) first() *entry { return f[slices.Min(slices.Collect(maps.Keys(f)))] }

func (f form) files() (n int) {
	for _, e := range f {
		n += len(e.files)
	}
	return n
}

func (f form) String() string {
	if len(f) == 1 {
		return f.first().name
	}
	return fmt.Sprintf("%s with the rest of its %d parts", f.first().name, len(f))
}

// chooseFormat takes a format whole or not at all, as each export cuts a table into parts in its own way.
// Formats that share no part's name complete each other. Of those that do, the one with the most files is
// read, since the other may be half fetched or half converted.
func (s duplicateFilter) chooseFormat(forms []form) error {
	slices.SortFunc(forms, func(a, b form) int {
		return cmp.Or(b.files()-a.files(), slices.Index(formats, a.first().format)-slices.Index(formats, b.first().format))
	})
	for i, other := range forms {
		for _, taken := range forms[:i] {
			shared := slices.DeleteFunc(slices.Sorted(maps.Keys(other)), func(stem string) bool { return taken[stem] == nil })
			if len(shared) == 0 || taken.first().dropped {
				continue
			}
			e := other[shared[0]]
			s.drop(e, taken[e.stem])
			if !e.dropped {
				break
			}
			if len(shared) < len(other) {
				return fmt.Errorf("%s is there in two forms, and each form has parts that the other lacks (see %s); "+
					"name the files to read, or remove one form", taken[e.stem].name, e.name)
			}
			for _, e := range other {
				s.drop(e, taken[e.stem])
			}
			s.forms = append(s.forms, fmt.Sprintf("%v but not %v", taken, other))
			break
		}
	}
	return nil
}
