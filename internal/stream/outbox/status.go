package outbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/source"
)

// keptWarnings is the number of the latest warnings that the status holds.
const keptWarnings = 100

// Status is the content of the status file.
type Status struct {
	Updated time.Time `json:"updated"`
	State   State     `json:"state"`
	// Error says why the job failed, with the settings named by their flags.
	Error string `json:"error"`
	// Finished is set once the final flush is written.
	Finished  bool             `json:"finished"`
	Watermark datatypes.Micros `json:"watermark_us"`
	Totals
	DedupBuckets int   `json:"dedup_buckets"`
	DedupBytes   int64 `json:"dedup_bytes"`
	// Lines and Results count the lines and the jobs in the folder, those of earlier runs too.
	Lines   int64 `json:"lines"`
	Results int   `json:"results"`
	Tables  Sizes `json:"tables"`
	// Unpublished counts the files whose rows the topic has yet to get.
	Unpublished int64 `json:"unpublished_files,omitempty"`
}

// AtWork reports whether the status was written by a job that reads its input, or has read it all.
func (s Status) AtWork() bool { return s.State == Running || s.State == Finished }

// State says whether a job is at work, or how it ended. A job that was killed stays Running.
type State string

// The states.
const (
	Running  State = "running"
	Finished State = "finished" // after the final flush
	Stopped  State = "stopped"  // with a savepoint
	Failed   State = "failed"
)

// Sizes holds the size of each of a folder's tables, by its name.
type Sizes map[string]TableSize

// TableSize counts what a table holds, rows that others replace included.
type TableSize struct {
	Files int64 `json:"files"`
	Rows  int64 `json:"rows"`
}

func (s Sizes) filesBeyond(earlier Sizes) (files int64) {
	for name, size := range s {
		files += max(size.Files-earlier[name].Files, 0)
	}
	return files
}

// Totals is the part of the status that checkpoints keep.
type Totals struct {
	// Run tells one submission of the job from the next.
	Run string `json:"run"`
	source.Progress
	// Written is the watermark up to which all results are in the folder, to the second.
	Written   datatypes.Micros `json:"written_us"`
	Repeats   int64            `json:"repeats"`
	Forgotten int64            `json:"forgotten_jobs"`
	// Warnings holds the latest of this run's WarningCount warnings.
	WarningCount int64     `json:"warning_count"`
	Warnings     []Warning `json:"warnings"`
}

func (t *Totals) warn(now time.Time, texts ...string) {
	for _, text := range texts {
		t.WarningCount++
		t.Warnings = append(slices.Clip(t.Warnings), Warning{Number: t.WarningCount, At: now, Text: text})
	}
	t.Warnings = t.Warnings[max(len(t.Warnings)-keptWarnings, 0):]
}

// since returns the warnings that earlier totals lacked. It goes by more than their numbers, which go back
// when a job restarts from a checkpoint.
func (t *Totals) since(before Totals) (news []Warning) {
	if missed := t.WarningCount - before.WarningCount - int64(len(t.Warnings)); missed > 0 {
		news = append(news, Warning{Text: fmt.Sprintf("%d warnings came too fast to be shown", missed)})
	}
	for _, w := range t.Warnings {
		if !slices.Contains(before.Warnings, w) {
			news = append(news, w)
		}
	}
	return news
}

// Warning is something that the operator should know.
type Warning struct {
	Number int64     `json:"number"`
	At     time.Time `json:"at"`
	Text   string    `json:"text"`
}

// Status returns the status that was last written. If there is none, the error matches fs.ErrNotExist.
func (f Folder) Status(ctx context.Context) (Status, error) {
	return readJSON[Status](ctx, f.statusFile())
}

// Fail is [launcher.Link.Fail] that also puts the error into the status, where the operator of a
// detached job looks for it. If the runner recovers, the writer's next status says so.
func (f Folder) Fail(ctx context.Context, link launcher.Link, err error) error {
	if err != nil && !errors.Is(err, context.Canceled) && !launcher.Local[shared](link).launcherIsHere.Load() {
		_ = f.SetEnded(context.WithoutCancel(ctx), link.Run, err) // The runner gets the error in any case.
	}
	return link.Fail(ctx, err)
}

// SetEnded records that a run failed, or with no cause that it was stopped. A run that has ended already
// is not stopped by that, and a folder that is another run's stays as it is.
func (f Folder) SetEnded(ctx context.Context, run string, cause error) error {
	s, _ := f.Status(ctx)
	if s.Run != run { // It has written none.
		s = Status{State: Running, Totals: Totals{Run: run, Warnings: []Warning{}}}
		s.Stuck = []string{}
	}
	switch {
	case cause != nil:
		s.State, s.Error = Failed, fault.Of(cause).AsFlags()
	case s.Finished || s.State == Failed:
		return nil
	default:
		s.State = Stopped
	}
	if !s.Finished { // A restore is judged by the time of the final flush.
		s.Updated = time.Now().UTC()
	}
	return f.writeStatus(ctx, s)
}

// statusTimeout is how long a write of the status may take, with its retries.
const statusTimeout = 10 * time.Second

func (f Folder) writeStatus(ctx context.Context, s Status) error {
	ctx, cancel := context.WithTimeoutCause(ctx, statusTimeout, fmt.Errorf("it did not succeed within %v", statusTimeout))
	defer cancel()
	if err := f.checkOwner(ctx, s.Run); err != nil {
		return err
	}
	err := writeJSON(ctx, f.statusFile(), s)
	if err == nil {
		err = store.Write(ctx, store.Output{Path: f.metricsFile(), Data: s.metrics()})
	}
	if err != nil && s.State != Running && !store.IsRemote(string(f)) && f.overwriteStatus(s) == nil {
		return nil
	}
	return err
}

// overwriteStatus is for a job's last status on a full disk, which has no room for a new file, but keeps that of
// the old ones. A file that cannot be written even so is removed, rather than left to say that the job is running.
func (f Folder) overwriteStatus(s Status) (failures error) {
	s.Warnings = []Warning{} // They make room for the error.
	status, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	for path, data := range map[string][]byte{f.statusFile(): append(status, '\n'), f.metricsFile(): s.metrics()} {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		_, err = file.Write(data)
		if err = errors.Join(err, file.Truncate(int64(len(data))), file.Close()); err != nil {
			failures = errors.Join(failures, err, os.Remove(path))
		}
	}
	return failures
}
