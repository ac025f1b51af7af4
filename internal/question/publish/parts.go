package publish

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"path"
	"regexp"
	"slices"

	"example.com/jobstages/internal/sdk/coders"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
)

func init() { coders.RegisterJSON[Part]() }

// An output in parts is a folder. A run removes _SUCCESS, replaces each part in one step, removes the parts that are
// not its own, and writes _SUCCESS again. A part's name and content depend on its shard alone, so a retry is harmless.

// Part counts what the writer of one has written.
type Part struct {
	Number, Jobs, JobsWithoutSubmit, Lines int64
}

var partName = regexp.MustCompile(`^part-\d{5}\.(txt|csv|jsonl|parquet)$`)

// IsPart reports whether a run that writes to the folder would replace or remove a file.
func IsPart(folder, file string) bool {
	name := path.Base(file)
	return partName.MatchString(name) && store.Same(file, store.Join(folder, name))
}

func (t Target) partFile(number int64, format spec.Format) string {
	if format == spec.Tuple {
		format = "txt"
	}
	return store.Join(t.Spec.Output, fmt.Sprintf("part-%05d.%s", number, format))
}

// SuccessFile marks a folder's parts as whole.
func SuccessFile(folder string) string { return store.Join(folder, "_SUCCESS") }

// ownerFile names the run that has begun last, so that two at once cannot both succeed.
func (t Target) ownerFile() string { return store.Beside(SuccessFile(t.Spec.Output), "run") }

// BeginParts comes before any part is written.
func (t Target) BeginParts(ctx context.Context) error {
	if err := store.Write(ctx, store.Output{Path: t.ownerFile(), Data: []byte(t.Link.Run)}); err != nil {
		return err
	}
	return store.RemoveIfThere(ctx, SuccessFile(t.Spec.Output))
}

func (t Target) checkOwner(ctx context.Context) error {
	owner, err := store.ReadFile(ctx, t.ownerFile())
	if err == nil && string(owner) != t.Link.Run {
		return fmt.Errorf("another run is writing to %s", t.Spec.Typed.Output)
	}
	return err
}

// WritePart replaces one.
func (t Target) WritePart(ctx context.Context, number int64, format spec.Format, content func(io.Writer) error) error {
	if err := t.checkOwner(ctx); err != nil {
		return err
	}
	return store.Write(ctx, store.Output{Path: t.partFile(number, format), WriteTo: content})
}

// CommitParts ends the run, if all its parts are written. It is safe to repeat.
func (t Target) CommitParts(ctx context.Context, stats iter.Seq[Stats], parts []Part, count int, formatOf func(*Stats) spec.Format) error {
	all, err := t.Gather(ctx, stats)
	if err != nil || len(parts) != count {
		return cmp.Or(err, errStepFailed)
	}
	outcome, own := Outcome{Summary: t.summary(all)}, map[string]bool{}
	for _, p := range parts {
		outcome.Summary.Jobs += p.Jobs
		outcome.Summary.JobsWithoutSubmit += p.JobsWithoutSubmit
		outcome.Summary.Lines += p.Lines
		own[t.partFile(p.Number, formatOf(all))] = true
	}
	files, err := store.Entries(ctx, t.Spec.Output, "part-")
	err = cmp.Or(err, t.checkOwner(ctx))
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return own[file] || !partName.MatchString(path.Base(file)) }) {
		if err == nil {
			err = store.RemoveIfThere(ctx, file)
		}
	}
	if err == nil {
		store.RemoveLeftovers(t.Spec.Output, "")
		err = t.finish(ctx, all, &outcome, nil, store.Output{Path: SuccessFile(t.Spec.Output)})
	}
	return t.Link.Fail(ctx, err)
}

// EndParts is for the launcher, once the run is over. The graph leaves the file, so that its last step can be repeated.
func (t Target) EndParts(ctx context.Context) {
	if t.checkOwner(ctx) == nil {
		_ = store.Remove(ctx, t.ownerFile()) // It is hidden, and the next run replaces it.
	}
}
