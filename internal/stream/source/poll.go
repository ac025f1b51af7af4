package source

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"example.com/jobstages/internal/spec"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/transforms/dedup"
)

const (
	// Heartbeat is the longest time between two updates, so that silence means trouble.
	Heartbeat = 5 * time.Second
	// pollLength is the time after which a poll reads no more. The runner's watermark moves, and
	// checkpoints complete, only between polls; but each costs round trips for every key that it touches.
	pollLength = time.Second
	// remoteStopPause is the time between two checks for a stop file in a bucket, which cost money.
	remoteStopPause = 2 * time.Second
	// lagTimeout is how long one table may stay behind the other before the status says so.
	lagTimeout = 2 * time.Second
	// idleTimeout is the same for two tables that are level.
	idleTimeout = 5 * time.Second
)

// Next is the pause after a poll, or Stop. Even an empty poll costs the runner milliseconds.
type Next time.Duration

// The values of Next.
const (
	ResumeNow  Next = 0                            // more input is ready
	ResumeSoon      = Next(200 * time.Millisecond) // nothing is ready
	ResumeIdle      = Next(500 * time.Millisecond) // nothing has come for a while
	Stop       Next = -1                           // the stream ends, which starts the final flush
)

// Poll is one call of a source.
type Poll struct {
	Params Params
	State  *State
	// Feeds is indexed by [spec.Table].
	Feeds  [2]Feed
	Now    func() time.Time
	Emit   func(beam.EventTime, string, dedup.Batch)
	Update func(beam.EventTime, Update)
	// Watermark, if set, is the runner's.
	Watermark *sdf.ManualWatermarkEstimator
	// Fresh, if set, gets each batch and returns the events to emit. It cannot know the repeats of those before Floor.
	Fresh func(bucket string, batch dedup.Batch) dedup.Batch
	Floor datatypes.Micros

	events *events
	update Update
	// asked is when Slurm had last answered, before the feeds were refreshed.
	asked time.Time
}

// Run does the poll's work, and changes State. All that it emits has the watermark from before the
// poll as its timestamp. It then moves the runner's watermark.
func (p *Poll) Run(ctx context.Context) (Next, error) {
	s, start := p.State, p.Now()
	stamp, before := Timestamp(s.Progress.Watermark()), s.Progress
	if s.Run != p.Params.Link.Run {
		// The time for which the job was down is not time for which the input was idle, and a stop
		// was asked of the run before.
		s.Run, s.Arrived, s.Warned = p.Params.Link.Run, [2]time.Time{start, start}, nil
		s.NextUpdate, s.NextStopCheck, s.Stopping = start, start, time.Time{}
	}
	next, err := p.work(ctx)
	if err != nil {
		return Stop, err
	}
	p.emit(stamp, before.Watermark())
	p.summarize(next)
	if len(p.update.Warnings) > 0 || !reflect.DeepEqual(before, s.Progress) || !start.Before(s.NextUpdate) {
		s.Progress.Serial++
		s.NextUpdate = start.Add(Heartbeat)
		p.update.Progress = s.Progress
		p.Update(stamp, p.update)
	}
	if p.Watermark != nil {
		p.Watermark.UpdateWatermark(Timestamp(s.Progress.Watermark()).ToTime())
	}
	return next, nil
}

func (p *Poll) emit(stamp beam.EventTime, watermark datatypes.Micros) {
	bytes := 0
	p.events.flush(func(bucket string, batch dedup.Batch) {
		batch = batch.WithRange(p.Params.Spec.Range(p.State.Progress.BatchLog))
		if p.Fresh != nil {
			batch = p.Fresh(bucket, batch)
		}
		if batch.Len() > 0 {
			bytes += batch.Size()
			p.Emit(stamp, bucket, batch)
		}
	})
	p.pacer().add(emission{watermark, bytes})
}

func (p *Poll) pacer() *pacer { return launcher.Local[pacer](p.Params.Link) }

// Warnf adds a warning to the status. Its format is that of [fault.Messagef].
func (p *Poll) Warnf(format string, args ...any) {
	p.update.Warnings = append(p.update.Warnings, fault.Messagef(format, args...).AsFlags())
}

// Oldest returns the earliest time that is not too late.
func (p *Poll) Oldest() datatypes.Micros {
	progress := &p.State.Progress
	return max(progress.Watermark()-datatypes.MicrosOf(p.Params.Spec.Range(progress.BatchLog)), p.Floor, 1)
}

// Arrived notes that a table has new input, and so is not idle.
func (p *Poll) Arrived(table spec.Table) { p.State.Arrived[table] = p.Now() }

// Stopping reports whether the stream is to end once the feeds have given all that they hold.
func (p *Poll) Stopping() bool { return !p.State.Stopping.IsZero() }

// IdleFor returns the time since either table had new input.
func (p *Poll) IdleFor() time.Duration {
	now := p.Now()
	return min(now.Sub(p.State.Arrived[spec.Tasks]), now.Sub(p.State.Arrived[spec.Jobs]))
}

func (p *Poll) work(ctx context.Context) (Next, error) {
	// The stop is seen before the feeds refresh, so that they find all that was there when it was asked for.
	if !p.Stopping() && p.stopAsked(ctx) {
		p.State.Stopping = p.Now()
	}
	if p.Params.Spec.Slurm {
		p.asked, _ = store.Modified(ctx, p.Params.Spec.AskedFile()) // There is none before the first answer.
	}
	for _, table := range p.Params.tables() {
		if err := p.Feeds[table].Refresh(ctx, p); err != nil {
			return Stop, err
		}
	}
	p.advance()
	if p.pacer().overBudget(p.Now()) {
		return ResumeSoon, nil
	}
	for start := p.Now(); ; {
		feed := p.furthestBehind()
		if feed == nil {
			break
		}
		if p.Now().Sub(start) >= pollLength || p.events != nil && p.events.size() >= maxEmission {
			return ResumeNow, nil
		}
		if err := feed.Read(ctx, p); err != nil {
			return Stop, err
		}
		p.advance()
	}
	switch limit := p.Params.Spec.Stream.StopWhenIdle; {
	case p.waiting():
		return ResumeSoon, nil
	case p.Stopping():
		return Stop, nil
	case limit > 0 && p.IdleFor() >= limit:
		p.State.Stopping = p.Now()
		return ResumeNow, nil
	case p.IdleFor() >= idleTimeout:
		return ResumeIdle, nil
	}
	return ResumeSoon, nil
}

func (p *Poll) stopAsked(ctx context.Context) bool {
	if store.IsRemote(p.Params.StopFile) {
		if p.Now().Before(p.State.NextStopCheck) {
			return false
		}
		p.State.NextStopCheck = p.Now().Add(remoteStopPause)
	}
	_, err := store.Modified(ctx, p.Params.StopFile)
	return err == nil
}

// furthestBehind returns the feed to read from next, or nil if none is ready.
func (p *Poll) furthestBehind() (next Feed) {
	for _, table := range p.Params.tables() {
		if b := p.Feeds[table].Backlog(); b.Ready && (next == nil || b.From < next.Backlog().From) {
			next = p.Feeds[table]
		}
	}
	return next
}

func (p *Poll) waiting() bool {
	return slices.ContainsFunc(p.Params.tables(), func(table spec.Table) bool { return p.Feeds[table].Backlog().Waiting })
}

// advance moves the watermark as far as the clocks have come, but not past input that waits.
func (p *Poll) advance() {
	progress, tables := &p.State.Progress, p.Params.tables()
	watermark := progress.Watermark()
	quiet := p.Params.Spec.Stream.MaxDelay > 0 && progress.Dated && !p.waiting()
	now := p.Now()
	if p.Params.Spec.Slurm {
		now, quiet = p.asked, quiet && !p.asked.IsZero()
	}
	for _, table := range tables {
		if quiet {
			// Each move costs a status, so it is by whole seconds.
			p.State.Clocks[table].JumpTo(datatypes.Micros(now.Add(-p.Params.Spec.Stream.MaxDelay).Truncate(time.Second).UnixMicro()))
		}
		progress.Of(table).Latest = max(watermark, min(p.State.Clocks[table].Now, p.Feeds[table].Backlog().From))
	}
	if len(tables) == 1 {
		progress.Jobs.Latest = progress.Tasks.Latest
	}
}

// summarize brings the parts of the progress that describe the present up to date.
func (p *Poll) summarize(next Next) {
	progress := &p.State.Progress
	progress.Waiting = p.whyWaiting()
	progress.Ended = next == Stop
	progress.Backlog, progress.Stuck = 0, []string{}
	for _, table := range p.Params.tables() {
		b := p.Feeds[table].Backlog()
		progress.Backlog += b.Files
		progress.Stuck = append(progress.Stuck, b.Stuck...)
		progress.Of(table).Lag = nil
		if b.Records != nil {
			progress.Of(table).Lag = new(*b.Records)
		}
	}
	slices.Sort(progress.Stuck)
}

func (p *Poll) whyWaiting() string {
	progress, slow, fast := &p.State.Progress, spec.Tasks, spec.Jobs
	if progress.Jobs.Latest < progress.Tasks.Latest {
		slow, fast = fast, slow
	}
	lag := progress.Of(fast).Latest - progress.Of(slow).Latest
	stalled := !p.Feeds[slow].Backlog().Waiting && p.Now().Sub(p.State.Arrived[slow]) >= lagTimeout
	switch {
	case stalled && lag > 0 && progress.Of(slow).Latest == 0:
		return fmt.Sprintf("waiting for the first %v; no result can come before", slow)
	case stalled && lag > datatypes.MicrosOf(max(p.Params.Spec.Gap, time.Minute)):
		return fmt.Sprintf("waiting for %v, which lag %s behind the %v", slow, Hours(lag), fast)
	case p.waiting() || p.IdleFor() < idleTimeout:
		return ""
	}
	return "idle, waiting for new rows"
}

// Hours formats a time in the trace, or a length of such time, to the second.
func Hours(t datatypes.Micros) string {
	seconds := t / 1e6
	return fmt.Sprintf("%dh%02dm%02ds", seconds/3600, seconds/60%60, seconds%60)
}

// When formats a time in the trace, as a date if the times are dated.
func When(t datatypes.Micros, dated bool) string {
	if dated {
		return time.UnixMicro(int64(t)).UTC().Format(time.RFC3339)
	}
	return Hours(t)
}
