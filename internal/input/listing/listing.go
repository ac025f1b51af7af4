// Package listing chooses the files of a table among those in the user's folders and globs. A name may
// suggest that a file is a README or a copy, but only its content decides. What the user named is always read.
package listing

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/fault"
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

// chooser gathers what the warnings list.
type chooser struct {
	options  input.Options
	patterns []string
	// inTrace means that we found the files, by how their names start.
	inTrace bool
	skipped map[string]int64

	notData, copies, possibleCopies []string
}

// Find lists the table of the options in the folder trace or, if that is empty, in patterns. Its errors
// include those of [store.FindTable] and [store.List].
func Find(ctx context.Context, trace string, patterns []string, o input.Options) (Result, error) {
	c := chooser{options: o, patterns: patterns, inTrace: trace != "", skipped: map[string]int64{}}
	var found store.Listing
	var err error
	if c.inTrace {
		found, err = store.FindTable(ctx, trace, o.Table.Prefixes())
	} else {
		found, err = store.List(ctx, patterns...)
	}
	if err != nil {
		return Result{}, err
	}
	c.count("hidden", len(found.Hidden))
	c.count("unfinished", len(found.Unfinished))
	files, err := c.dropNotData(ctx, found.Files)
	if err == nil {
		files, err = c.dropCopies(ctx, files, 0)
	}
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return Result{}, err
	}
	return Result{Files: files, Skipped: c.skipped, Warnings: c.warnings(files, found.Unfinished)}, nil
}

func (c *chooser) count(why string, files int) {
	if files > 0 {
		c.skipped[why] += int64(files)
	}
}

// dropNotData refuses a pattern that is left with no file.
func (c *chooser) dropNotData(ctx context.Context, files []store.File) (kept []store.File, err error) {
	hasData := map[string]bool{}
	for _, f := range files {
		cause := whyNotData(ctx, f, c.options)
		if cause == nil {
			kept = append(kept, f)
			hasData[f.Input] = true
			continue
		}
		c.count("not data", 1)
		if !isUsualCompanion(f.Name) {
			c.notData = append(c.notData, fault.Of(cause).AsFlags())
		}
	}
	for _, f := range files {
		if !hasData[f.Input] {
			return nil, fmt.Errorf("%w are in %s (%w)", store.ErrNoFiles, f.Input, whyNotData(ctx, f, c.options))
		}
	}
	return kept, nil
}

func (c *chooser) warnings(files []store.File, unfinished []string) (warnings []fault.Message) {
	for _, w := range []struct {
		format string
		items  []string
	}{
		{"the numbered parts of the %s have a hole (missing: %s), so stages may be cut and jobs left out", missingParts(files)},
		{"some %s seem to be there twice (%s); all were read, and a row that is in both counts twice without {dedup}", slices.Concat(c.possibleCopies, sameParts(files))},
		{"unfinished downloads among the %s were skipped (%s)", unfinished},
		{"files that hold no %s were skipped (%s)", c.notData},
		{"some %s are there twice, and were read once (%s)", c.copies},
	} {
		if len(w.items) > 0 {
			warnings = append(warnings, fault.Messagef(w.format, c.options.Table, words.FirstFew(w.items)))
		}
	}
	return warnings
}
