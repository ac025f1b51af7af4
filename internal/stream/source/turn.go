package source

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/transforms/dedup"
)

const (
	// Heartbeat is the longest time between two updates, so that silence means trouble.
	Heartbeat = 5 * time.Second
	// turnLength is the time after which a turn reads no more. The runner's watermark moves, and
	// checkpoints complete, only between turns; but each costs round trips for every key that it touches.
	turnLength = time.Second
	// remoteStopPause is the time between two looks for a stop file in a bucket, which cost money.
	remoteStopPause = 2 * time.Second
	// lagPatience is how long one table may stay behind the other before that is worth a word.
	lagPatience = 2 * time.Second
	// idlePatience is the same for two tables that are level.
	idlePatience = 5 * time.Second
)

var tables = [...]input.Table{input.Tasks, input.Jobs}

// Next is what the source does after a turn.
type Next int

// It takes another turn at once, or after a pause, or after a longer one, or it ends and so starts the final flush.
const (
	GoOn Next = iota
	Rest
	Doze
	Stop
)

// Turn is one call of a source.
type Turn struct {
	Params Params
	State  *State
	// Feeds is indexed by [input.Table].
	Feeds  [2]Feed
	Now    func() time.Time
	Emit   func(beam.EventTime, string, dedup.Batch)
	Update func(beam.EventTime, Update)

	events *dedup.Packer
	news   Update
}

// Take does the turn's work, and changes State. All that it emits has the watermark from before the
// turn as its timestamp. The caller then moves the runner's watermark to [State.Stamp].
func (t *Turn) Take(ctx context.Context) (Next, error) {
	s, start := t.State, t.Now()
	stamp, before := s.Stamp(), s.Progress
	if s.Run != t.Params.Run {
		// The time for which the job was down is not time for which the input was idle, and a stop
		// was asked of the run before.
		s.Run, s.Arrived, s.Warned = t.Params.Run, [2]time.Time{start, start}, nil
		s.NextUpdate, s.NextStopLook, s.Stopping = start, start, time.Time{}
	}
	next, err := t.work(ctx)
	if err != nil {
		return Stop, err
	}
	if t.events != nil {
		emitted(t.Params.Run, emission{before.Watermark(), t.events.Size()})
		t.events.Flush(func(bucket string, batch dedup.Batch) { t.Emit(stamp, bucket, batch) })
	}
	t.sumUp(next)
	if len(t.news.Warnings) > 0 || !reflect.DeepEqual(before, s.Progress) || !start.Before(s.NextUpdate) {
		s.Progress.Serial++
		s.NextUpdate, t.news.Progress = start.Add(Heartbeat), s.Progress
		t.Update(stamp, t.news)
	}
	return next, nil
}

// Warnf tells the operator.
func (t *Turn) Warnf(format string, args ...any) {
	t.news.Warnings = append(t.news.Warnings, fmt.Sprintf(format, args...))
}

// Arrived notes that a table has new input, and so is not idle.
func (t *Turn) Arrived(table input.Table) { t.State.Arrived[table] = t.Now() }

// Stopping reports whether the stream is to end once the feeds have given all that they hold.
func (t *Turn) Stopping() bool { return !t.State.Stopping.IsZero() }

// IdleFor returns the time since either table had new input.
func (t *Turn) IdleFor() time.Duration {
	now := t.Now()
	return min(now.Sub(t.State.Arrived[input.Tasks]), now.Sub(t.State.Arrived[input.Jobs]))
}

func (t *Turn) work(ctx context.Context) (Next, error) {
	// The stop is seen before the feeds look, so that they find all that was there when it was asked for.
	if !t.Stopping() && t.stopAsked(ctx) {
		t.State.Stopping = t.Now()
	}
	for _, feed := range t.Feeds {
		if err := feed.Look(ctx, t); err != nil {
			return Stop, err
		}
	}
	t.advance()
	if crowded(t.Params.Run, t.Now()) {
		return Rest, nil
	}
	for start := t.Now(); ; {
		feed := t.furthestBehind()
		if feed == nil {
			break
		}
		if t.Now().Sub(start) >= turnLength {
			return GoOn, nil
		}
		if err := feed.Read(ctx, t); err != nil {
			return Stop, err
		}
		t.advance()
	}
	switch limit := t.Params.StopWhenIdle; {
	case t.waiting():
		return Rest, nil
	case t.Stopping():
		return Stop, nil
	case limit > 0 && t.IdleFor() >= limit:
		t.State.Stopping = t.Now()
		return GoOn, nil
	case t.IdleFor() >= idlePatience:
		return Doze, nil
	}
	return Rest, nil
}

func (t *Turn) stopAsked(ctx context.Context) bool {
	if store.IsRemote(t.Params.StopFile) {
		if t.Now().Before(t.State.NextStopLook) {
			return false
		}
		t.State.NextStopLook = t.Now().Add(remoteStopPause)
	}
	_, err := store.Modified(ctx, t.Params.StopFile)
	return err == nil
}

// furthestBehind returns the feed to read from next, or nil if none is ready.
func (t *Turn) furthestBehind() Feed {
	switch tasks, jobs := t.Feeds[input.Tasks].Backlog(), t.Feeds[input.Jobs].Backlog(); {
	case tasks.Ready && (!jobs.Ready || tasks.From <= jobs.From):
		return t.Feeds[input.Tasks]
	case jobs.Ready:
		return t.Feeds[input.Jobs]
	}
	return nil
}

func (t *Turn) waiting() bool {
	return t.Feeds[input.Tasks].Backlog().Waiting || t.Feeds[input.Jobs].Backlog().Waiting
}

// advance moves the watermark as far as both clocks have come, but not past input that waits.
func (t *Turn) advance() {
	p := &t.State.Progress
	watermark := p.Watermark()
	for _, table := range tables {
		p.Of(table).Latest = max(watermark, min(t.State.Clocks[table].Now, t.Feeds[table].Backlog().From))
	}
}

// sumUp brings the parts of the progress that describe the present up to date.
func (t *Turn) sumUp(next Next) {
	p := &t.State.Progress
	p.Backlog, p.Stuck, p.Waiting, p.Ended = 0, []string{}, t.whyWaiting(), next == Stop
	for _, table := range tables {
		b := t.Feeds[table].Backlog()
		p.Backlog, p.Stuck, p.Of(table).Lag = p.Backlog+b.Files, append(p.Stuck, b.Stuck...), nil
		if b.Records != nil {
			p.Of(table).Lag = new(*b.Records)
		}
	}
	slices.Sort(p.Stuck)
}

func (t *Turn) whyWaiting() string {
	p, slow, fast := &t.State.Progress, input.Tasks, input.Jobs
	if p.Jobs.Latest < p.Tasks.Latest {
		slow, fast = fast, slow
	}
	lag := p.Of(fast).Latest - p.Of(slow).Latest
	stalled := !t.Feeds[slow].Backlog().Waiting && t.Now().Sub(t.State.Arrived[slow]) >= lagPatience
	switch {
	case stalled && lag > 0 && p.Of(slow).Latest == 0:
		return fmt.Sprintf("waiting for the first %v; no result can come before", slow)
	case stalled && lag > datatypes.MicrosOf(max(t.Params.Gap, time.Minute)):
		return fmt.Sprintf("waiting for %v, which lag %s behind the %v", slow, Hours(lag), fast)
	case t.waiting() || t.IdleFor() < idlePatience:
		return ""
	case t.Feeds[slow].Backlog().Records != nil || t.Feeds[fast].Backlog().Records != nil:
		return "idle, waiting for new rows in both tables"
	}
	return "idle, waiting for new files in both tables"
}

// Hours words a time in the trace, or a length of such time, to the second.
func Hours(t datatypes.Micros) string {
	seconds := t / 1e6
	return fmt.Sprintf("%dh%02dm%02ds", seconds/3600, seconds/60%60, seconds%60)
}

// When words a time in the trace, as a date if the times are dated.
func When(t datatypes.Micros, dated bool) string {
	if dated {
		return time.UnixMicro(int64(t)).UTC().Format(time.RFC3339)
	}
	return Hours(t)
}
