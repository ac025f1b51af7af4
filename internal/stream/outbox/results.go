package outbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/store"
)

// results adds lines to a folder, and never one that the folder already has or exceeds. What it
// knows comes from the folder, not from a checkpoint, which would be older than the last file.
type results struct {
	folder  Folder
	largest map[datatypes.JobID]int64
	lines   int64
	// last is the highest file number. Files are numbered without holes, so one look at the next
	// name shows whether another worker has written meanwhile.
	last int64
}

func newResults(f Folder) *results {
	return &results{folder: f, largest: map[datatypes.JobID]int64{}}
}

func (r *results) name(number int64) string {
	return r.folder.path(fmt.Sprintf("results-%010d.txt", number))
}

func (f Folder) textFiles(ctx context.Context) ([]string, error) {
	files, err := store.Entries(ctx, string(f), "")
	return slices.DeleteFunc(files, func(file string) bool { return path.Ext(file) != ".txt" }), err
}

// load reads all that the folder holds.
func (r *results) load(ctx context.Context) error {
	files, err := r.folder.textFiles(ctx)
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := r.read(ctx, file); err != nil {
			return err
		}
		digits := strings.TrimSuffix(strings.TrimPrefix(path.Base(file), "results-"), ".txt")
		if number, err := strconv.ParseInt(digits, 10, 64); err == nil {
			r.last = max(r.last, number)
		}
	}
	return nil
}

// catchUp reads the files that were added since.
func (r *results) catchUp(ctx context.Context) error {
	for ; ; r.last++ {
		if err := r.read(ctx, r.name(r.last+1)); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (r *results) read(ctx context.Context, file string) error {
	data, err := store.ReadFile(ctx, file)
	if err != nil {
		return err
	}
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		var result datatypes.Result
		if _, err := fmt.Sscanf(line, lineFormat, &result.Job, &result.Submits); err != nil {
			return fmt.Errorf("%s, line %d: this is not a result; move the file out of the output folder", file, number)
		}
		r.largest[result.Job] = max(r.largest[result.Job], result.Submits)
		r.lines++
	}
	return nil
}

const lineFormat = "(%d,%d)\n"

// add writes one file with those of the counts that are new, if any is.
func (r *results) add(ctx context.Context, counts map[datatypes.JobID]int64) error {
	for tried := int64(-1); ; tried = r.last {
		if err := r.catchUp(ctx); err != nil {
			return err
		}
		if r.last == tried {
			return fmt.Errorf("cannot read %s back; result files must stay in the folder", r.name(r.last+1))
		}
		var data []byte
		for _, job := range slices.Sorted(maps.Keys(counts)) {
			if counts[job] > r.largest[job] {
				data = fmt.Appendf(data, lineFormat, job, counts[job])
			}
		}
		if len(data) == 0 {
			return nil
		}
		// The next round reads the file back, whoever won the name, and writes what it still lacks.
		if err := store.Create(ctx, r.name(r.last+1), data); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}
