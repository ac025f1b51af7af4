package input

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/format/csv"
	"example.com/jobstages/internal/input/format/jsonl"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/sdk/fault"
)

// formError says that a file's start is not that of the table.
type formError struct{ error }

func (e *formError) Unwrap() error { return e.error }

// open finds the format of a file. It leaves r with no table if the file has neither rows nor a header.
func (w *worker) open(r *reading, stored io.Reader) (err error) {
	f, s := r.File, &source{ctx: w.ctx, stored: stored, progress: w.options.Progress}
	r.source = s
	r.content, err = w.unpacker.Open(f.Name, s)
	if err != nil {
		return err
	}
	head := &format.Head{File: f, Flags: w.flags, Folders: columns.Folders(f.Name, f.Path), Schemas: schemas, Context: w.ctx, Content: r.content, Detach: s.detach}
	r.table, err = w.tryFormats(head, true)
	if r.table != nil || err != nil {
		return err
	}
	if head.Rewritten = w.rewrite(&r.content); head.Rewritten && jsonl.IsSlurms(r.content.Head) {
		r.report.BatchLog, r.report.Named = true, true // It may have no jobs.
	}
	head.Ahead = w.chunker.Peek
	w.chunker.Reset(r.content)
	first, err := head.Sample(&w.chunker)
	if first == nil {
		return err
	}
	err = head.Foreign()
	if err == nil {
		r.hasGivenHeader, err = csv.GiveHeader(head)
	}
	if err == nil {
		r.table, err = w.tryFormats(head, false)
		if r.hasGivenHeader && err != nil {
			err = fault.Errorf("(with {header} as its first line) %w", err)
		}
	}
	if err != nil {
		return &formError{err}
	}
	if r.table != nil {
		w.chunker.Cut = r.table.Cut()
		w.chunker.Unread(first, r.table.First)
	}
	return nil
}

// rewrite lets a format change the content so that each row is a line, and reports whether one has.
func (g *group) rewrite(c *unpack.Content) bool {
	return slices.ContainsFunc(g.formats, func(f format.Format) bool { return f.Rewrite != nil && f.Rewrite(c) })
}

func (g *group) tryFormats(head *format.Head, binary bool) (*format.Table, error) {
	for _, f := range g.formats {
		if f.Binary != binary {
			continue
		}
		t, err := f.Open(head)
		if t == nil && err == nil {
			continue
		}
		switch isBatchLog := f.Batch || (t != nil && t.BatchLog); {
		case errors.Is(err, format.ErrUnknown):
			err = fmt.Errorf("%w. The known formats are %s", err, g.formatNames())
		case g.options.NeedBatchLog && !isBatchLog && err == nil:
			err = NotBatchLog(g.options.Spec)
		case g.options.Table == spec.Jobs && isBatchLog:
			err = fmt.Errorf("is a batch system's log (%s), which is a table of tasks and needs no job table", f.Name)
		case err == nil:
			err = t.Complete(cmp.Or(head.File.Input, g.options.Input))
		}
		if err == nil {
			t.Form = cmp.Or(t.Form, f.Name)
			return t, nil
		}
		if t != nil && t.Close != nil {
			t.Close()
		}
		return nil, err
	}
	return nil, nil
}

func (g *group) formatNames() string {
	var names []string
	for _, f := range g.formats {
		if !slices.Contains(names, f.Name) {
			names = append(names, f.Name)
		}
	}
	return strings.Join(names, ", ")
}
