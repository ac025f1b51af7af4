package watch

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/listing"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/stream/source"
)

const (
	// Between two listings lie at least busyPause times as long as one takes. In a stream that has
	// fallen idle that grows to idlePause times, up to idlePerFile for each file and longestListPause in all.
	busyPause, idlePause          = 4, 200
	idlePerFile, longestListPause = 2 * time.Millisecond, 10 * time.Second
	// remoteListPause is added for a bucket, whose listings cost money.
	remoteListPause = 2 * time.Second
	// retryPause is the time before a file that could not be read is tried again.
	retryPause = 5 * time.Second
	// A file that has changed warnChanges times, over more than warnAfter, is taken to be a growing log.
	warnChanges, warnAfter = 3, 2 * time.Second
	// lastSettle is the longest that a stop waits for files to settle.
	lastSettle = time.Second
	// stopTimeout is how long a stop waits for a listing that fails.
	stopTimeout = 15 * time.Second
)

type fileState int

const (
	settling fileState = iota
	ready
	done
	unended    // all is read but a last row that may go on
	cutShort   // tried again when it changes
	unreadable // tried again after a while
)

// file is one state of an input file.
type file struct {
	store.File
	pathHash int64
	state    fileState
	// since is when it was first listed so, or last found unreadable.
	since time.Time
	// stillChanging means that it changed while it settled. Until it has, its start is that of its first survey.
	stillChanging bool
	// failed means that a failure to read it has been reported.
	failed bool
	// survey is known if surveyed.
	survey
	surveyed    bool
	fingerprint fingerprint
	// changes counts those since the path was first listed, at firstSeen.
	changes   int
	firstSeen time.Time
	// tailed means that it is read from its position on, and hasRow that it has a whole row.
	tailed, hasRow bool
	// contentSize is as in [openContent].
	contentSize int64
	// openSince is since when lines have stood behind an open quote at its position.
	openSince time.Time
	// hold is the furthest that the watermark may go before the last row of an unended file is too late.
	hold datatypes.Micros
	// overdue means that its last row has been reported as waiting.
	overdue bool
}

func (f *file) same(now store.File) bool {
	return f.Size == now.Size && f.Modified.Equal(now.Modified) && f.Version == now.Version
}

// isInode tells a local file that has changed from another that has taken its name.
func (f *file) isInode(now store.File) bool {
	inode, _, _ := strings.Cut(now.Version, "-")
	return strings.HasPrefix(f.Version, inode+"-")
}

// feed is the [source.Feed] of one table's files. It lives from poll to poll, so that a poll costs what
// it reads, however many files there are. All but its fingerprints and marks can be found out again.
type feed struct {
	params       source.Params
	table        spec.Table
	fingerprints Fingerprints
	marks        marks
	// earlier holds the fingerprints from before the last listing, which may have missed a file as it was renamed.
	earlier Fingerprints
	// neighbours holds what is known of the files beside the tailed ones, by path.
	neighbours map[string]neighbour

	// files holds the last listing by path. It is nil until one has succeeded.
	files    map[string]*file
	listedAt time.Time
	listTook time.Duration
	// folder holds the last file by name, and so most likely gets the next, and newest is the file that most
	// likely grows. A change of their version ends the idle pause.
	folder, newest, version string
	// listError is the last failure to list, which is reported only once.
	listError string
	// closing is when the first listing after the stop was made. Once closed, no other follows.
	closing time.Time
	closed  bool
	// resumes means that a signal asked for the stop, so that the input may well go on.
	resumes bool
	// unfinished names the downloads that the stop leaves out. Until then they are only waited for.
	unfinished []string

	// unsurveyed holds the files whose start is needed, and queue the ready ones, in the order to read them in.
	unsurveyed, queue []*file
	// pending is a large file that is being handed over in parts. Nothing else is done meanwhile.
	pending *reading
	// stale means that a file was not as it was listed, so that its rows may now be in any other.
	stale    bool
	settling int
	// hold is the furthest that the watermark may go for the files that are settling or unended.
	hold  datatypes.Micros
	stuck []string
}

// Backlog is part of [source.Feed].
func (f *feed) Backlog() source.Backlog {
	b := source.Backlog{Ready: f.pending != nil || !f.stale && len(f.unsurveyed)+len(f.queue) > 0, Files: f.settling + len(f.queue), Stuck: f.stuck}
	if f.files != nil && !f.stale && len(f.unsurveyed) == 0 {
		b.From = f.hold
		if len(f.queue) > 0 {
			b.From = min(b.From, f.queue[0].start)
		}
	}
	if f.pending != nil {
		b.Files++
		b.From = min(b.From, f.pending.delivery.Rest())
	}
	b.Waiting = b.Files > 0 || f.stale || !f.closing.IsZero() && !f.closed
	return b
}

// Refresh is part of [source.Feed].
func (f *feed) Refresh(ctx context.Context, poll *source.Poll) error {
	if poll.Stopping() {
		return f.close(ctx, poll)
	}
	f.closing, f.closed = time.Time{}, false
	if f.pending != nil {
		return nil
	}
	pause := busyPause * f.listTook
	if f.settling == 0 && !f.stale && f.version == versionOf(ctx, f.folder, f.newest) {
		pause = max(pause, min(poll.IdleFor(), idlePause*f.listTook, time.Duration(len(f.files))*idlePerFile, longestListPause))
	}
	if f.isRemote() {
		pause += remoteListPause
	}
	if poll.Now().Sub(f.listedAt) < pause {
		return nil
	}
	if err := f.list(ctx, poll); err == nil { // A failure is a warning, which list has given.
		f.classify()
	}
	return nil
}

// close makes the last listing, of which all is read. Files that are new get a moment to settle first.
func (f *feed) close(ctx context.Context, poll *source.Poll) error {
	first := f.closing.IsZero()
	if first {
		f.closing = poll.Now()
		f.resumes = outbox.Folder(f.params.Spec.Output).Interrupted(ctx)
	}
	settled := poll.Now().Sub(f.closing) >= min(f.params.Spec.Stream.Settle, lastSettle)
	if f.closed || f.pending != nil || !first && !settled {
		return nil
	}
	if err := f.list(ctx, poll); err != nil {
		if poll.Now().Sub(f.closing) >= stopTimeout {
			return fmt.Errorf("cannot end the stream without knowing that all its files are read: %w", err)
		}
		return nil
	}
	f.classify()
	if settled || f.settling == 0 {
		f.closed = true
		for _, file := range f.files {
			if file.state == settling || file.state == unreadable || file.state == unended && f.isEnded(poll, file) {
				file.state = ready
			}
			file.overdue = false // Either it is read now, or by the next start.
		}
		f.classify()
	}
	return nil
}

// list brings the files up to date. If that fails, they stay as they were.
func (f *feed) list(ctx context.Context, poll *source.Poll) error {
	start := poll.Now()
	f.version = versionOf(ctx, f.folder, f.newest)
	listed, err := f.present(ctx)
	f.listedAt = poll.Now()
	f.listTook = f.listedAt.Sub(start)
	if err != nil {
		if err.Error() != f.listError {
			poll.Warnf("%v; trying again", err)
		}
		f.listError = err.Error()
		return err
	}

	found := listed.Files
	if f.files == nil && f.params.InMemory {
		f.warnOfAbsent(ctx, poll)
	}
	f.unfinished = nil
	if poll.Stopping() {
		f.unfinished = listing.Awaited(listed)
	}
	if len(found) > 0 && !f.isRemote() {
		f.folder = filepath.Dir(found[len(found)-1].Name)
		f.newest = slices.MaxFunc(found, func(a, b store.File) int { return a.Modified.Compare(b.Modified) }).Path
	}
	all := fileSet{feed: f, files: make(map[string]store.File, len(found)), rotated: map[string]bool{}}
	for _, l := range slices.Backward(found) { // The first input that names a file is its own.
		all.files[l.Path] = l
	}
	all.retireMoved(ctx)
	if f.params.Spec.Stream.Tail {
		all.addRotated(ctx)
	}
	read := sync.OnceValue(func() fingerprintIndex { return slices.Concat(f.fingerprints, f.earlier).index() })
	files, fingerprints := make(map[string]*file, len(found)), make(Fingerprints, 0, len(f.fingerprints))
	for _, l := range all.files {
		known := f.files[l.Path]
		if known == nil || !known.same(l) {
			known = f.register(ctx, poll, l, read(), all.rotated[l.Path])
		}
		switch waited := f.listedAt.Sub(known.since); {
		case known.state == done && !known.tailed:
			fingerprints = fingerprints.add(known.fingerprint)
		case known.state == settling && waited >= f.params.Spec.Stream.Settle, known.state == unreadable && waited >= retryPause:
			known.state = ready
		case known.state == unended:
			f.checkUnended(poll, known)
		}
		files[l.Path] = known
	}
	f.marks.retireGone(files)
	f.earlier, f.fingerprints = f.fingerprints, fingerprints
	f.files, f.stale, f.listError = files, false, ""
	return nil
}

// register returns the entry for a file that is new to this feed, or has changed.
func (f *feed) register(ctx context.Context, poll *source.Poll, l store.File, read fingerprintIndex, rotated bool) *file {
	next := &file{File: l, pathHash: hashOf(l.Path), since: f.listedAt, firstSeen: f.listedAt}
	if now, found := read.find(ctx, l); found {
		next.state, next.fingerprint = done, now
		return next
	}
	before := f.files[l.Path]
	if (before == nil || !before.hasRow) && listing.NotData(ctx, l, f.params.Options(f.table)) {
		next.state, next.fingerprint = done, fingerprintOf(l)
		return next
	}
	poll.Arrived(f.table)
	if !store.IsRemote(l.Path) {
		f.startTail(ctx, next, before, rotated)
	}
	if before != nil && next.state == settling && before.isInode(l) {
		if before.state == settling && before.start != 0 {
			next.stillChanging, next.start = true, before.start
		}
		next.changes, next.firstSeen = before.changes+1, before.firstSeen
		f.warnIfGrowing(poll, next)
	}
	return next
}

// warnIfGrowing warns once of a file that keeps changing.
func (f *feed) warnIfGrowing(poll *source.Poll, file *file) {
	if file.changes < warnChanges || f.listedAt.Sub(file.firstSeen) < warnAfter {
		return
	}
	file.changes = math.MinInt
	advice := fault.Messagef("to read a plain, local file as it grows, set {tail}")
	if f.params.Spec.Stream.Tail {
		advice = fault.Messagef("{tail} takes only plain, local files with a row to a line")
	}
	poll.Warnf("%s keeps changing, and is read, whole, only when it has stood still for {settle} %v; %v", file.Name, f.params.Spec.Stream.Settle, advice)
}

// classify sorts the files by what is to be done with them.
func (f *feed) classify() {
	f.unsurveyed, f.queue, f.stuck, f.settling, f.hold = nil, nil, slices.Clone(f.unfinished), 0, source.NoHold
	for _, file := range f.files {
		switch file.state {
		case settling:
			f.settling++
			if file.start != 0 {
				f.hold = min(f.hold, file.start)
			}
		case ready:
			f.queue = append(f.queue, file)
		case unended:
			f.hold = min(f.hold, file.hold)
			if file.overdue {
				f.stuck = append(f.stuck, file.Name)
			}
		case cutShort, unreadable:
			f.stuck = append(f.stuck, file.Name)
		}
		if !file.surveyed && (file.state == ready || file.state == settling && !file.stillChanging) {
			f.unsurveyed = append(f.unsurveyed, file)
		}
	}
	slices.SortFunc(f.queue, byStart)
}

func byStart(a, b *file) int {
	if a.start != b.start {
		return cmp.Compare(a.start, b.start)
	}
	return strings.Compare(a.Path, b.Path)
}
