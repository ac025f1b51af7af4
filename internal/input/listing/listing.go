// Package listing chooses the files of a table among those in the user's folders and globs, by the rules in
// docs/storage.md. It compares names and bytes, and never rows.
package listing

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/words"
)

// Result is the files to read, and what was skipped.
type Result struct {
	Files []store.File
	// Skipped counts the other files by why they are not read. A hidden folder counts as one.
	Skipped  map[string]int64
	Warnings []fault.Message
}

// Find lists the table of the options in the folder trace or, if that is empty, in patterns. Its errors
// include those of [store.FindTable] and [store.List].
func Find(ctx context.Context, trace string, patterns []string, o input.Options) (Result, error) {
	var found store.Listing
	var err error
	if trace != "" {
		found, err = store.FindTable(ctx, trace, o.Table.Prefixes())
	} else {
		found, err = store.List(ctx, patterns...)
	}
	if err := cmp.Or(err, checkFinished(found)); err != nil {
		return Result{}, err
	}
	data, doubts, err := dropNotData(ctx, found.Files, o)
	if err != nil {
		return Result{}, err
	}
	parts, forms := OneForm(data)
	files := dropCopies(ctx, parts, o.Spec)
	twice, err := checkRepeats(ctx, parts, files, o)
	missing, holeErr := checkParts(parts, o)
	if err := cmp.Or(context.Cause(ctx), err, holeErr); err != nil {
		return Result{}, err
	}

	r := Result{Files: files, Skipped: map[string]int64{}}
	r.skip("hidden", len(found.Hidden))
	r.skip("unfinished", len(found.Unfinished))
	r.skip("not data", len(found.Files)-len(data))
	r.skip("copies", len(data)-len(files))
	r.warn("the numbered parts that you picked of the %s have a hole (missing: %s), so stages may be cut and jobs left out", o.Table, missing)
	r.warn("the %s are there in two forms, of which one was read (%s)", o.Table, forms)
	r.warn("files that hold no %s were skipped (%s)", o.Table, doubts)
	r.warn("some %s seem to be there twice (%s); you named them, so all were read, and a row that is in both counts twice without {dedup}", o.Table, twice)
	return r, nil
}

func (r *Result) skip(why string, files int) {
	if files > 0 {
		r.Skipped[why] = int64(files)
	}
}

func (r *Result) warn(format string, table spec.Table, items []string) {
	if len(items) > 0 {
		r.Warnings = append(r.Warnings, fault.Messagef(format, table, words.FirstFew(items)))
	}
}

// checkFinished refuses a table that lacks a part which is still being fetched.
func checkFinished(found store.Listing) error {
	awaited := Awaited(found)
	if len(awaited) == 0 {
		return nil
	}
	finished, _ := store.FinishedName(awaited[0])
	return fmt.Errorf("%s is marked as unfinished, and %s is not there yet; wait for it, remove it, or name it as an input", awaited[0], finished)
}

// Awaited returns what is marked as unfinished, and is not there under its finished name. A browser may have put
// an empty file under that.
func Awaited(found store.Listing) []string {
	return slices.DeleteFunc(slices.Clone(found.Unfinished), func(name string) bool {
		finished, _ := store.FinishedName(name)
		return slices.ContainsFunc(found.Files, func(f store.File) bool {
			return isWithin(f.Name, name) || (isWithin(f.Name, finished) && f.Size > 0)
		})
	})
}

// isWithin reports whether name is the file or folder outer, or lies below it.
func isWithin(name, outer string) bool {
	return strings.HasPrefix(path.Clean(name)+"/", path.Clean(outer)+"/")
}
