package slurm

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/spill"
	"example.com/jobstages/internal/store"
)

// lag is how long a job may take to reach the database, once that answers. Each poll asks about at least that time.
const lag = 10 * time.Minute

// Poller keeps asking, and appends the new rows to a file for each day. The stream tails those.
type Poller struct {
	spec  spec.Spec
	warn  func(string)
	asker Asker
	// since is where the next question starts. It moves on to next once Slurm has answered for the lag since then.
	since, next time.Time
	// err is that of the last question.
	err      error
	answered bool
	stop     func()
}

// Poll asks once, and then goes on in the background. A failure to ask is a warning, and is tried again.
func Poll(ctx context.Context, s spec.Spec, warn func(string)) (*Poller, error) {
	p := &Poller{spec: s, warn: warn, since: time.Now().Add(-History)}
	if err := store.MakeFolder(s.TaskInputs[0]); err != nil {
		return nil, err
	}
	saved, err := os.ReadFile(s.AskedFile())
	if err == nil {
		err = p.since.UnmarshalText(saved)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	p.poll(ctx)

	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	p.stop = func() {
		cancel()
		<-ended
	}
	go func() {
		defer close(ended)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(s.Stream.Poll):
				p.poll(ctx)
			}
		}
	}()
	return p, nil
}

// Stop ends the asking, and returns the error of the last question.
func (p *Poller) Stop() error {
	p.stop()
	return p.err
}

func (p *Poller) poll(ctx context.Context) {
	err := p.ask(ctx)
	switch {
	case ctx.Err() != nil:
		return
	case err != nil && p.err == nil:
		p.warn(err.Error() + "; the watermark waits, and Slurm is asked again")
	case err == nil && p.err != nil:
		p.warn("Slurm answers again")
	}
	if err != nil {
		p.asker, p.next = Asker{}, time.Time{}
	} else if !p.answered {
		p.answered = true
		if warning := p.asker.Hidden(ctx); warning != "" {
			p.warn(warning)
		}
	}
	p.err = err
}

func (p *Poller) ask(ctx context.Context) error {
	now := time.Now()
	var rows spill.Buffer
	defer rows.Close()
	if err := p.asker.Ask(ctx, &rows, p.since, now); err != nil {
		return err
	}
	if err := appendRows(filepath.Join(p.spec.TaskInputs[0], now.UTC().Format(time.DateOnly)+".txt"), &rows); err != nil {
		return err
	}
	switch {
	case p.next.IsZero():
		p.next = now
		if !p.answered && p.err == nil && now.Sub(p.since) > lag { // Nothing says that the database was away.
			p.since = now.Add(-lag)
		}
	case now.Sub(p.next) >= lag:
		p.since, p.next = p.next, now
	}
	saved, _ := p.since.MarshalText() // Its year has four digits.
	if err := store.Write(ctx, store.Output{Path: p.spec.AskedFile(), Data: saved}); err != nil {
		return err
	}
	return os.Chtimes(p.spec.AskedFile(), now, now)
}

// appendRows first cuts off the half row that a kill or a full disk may have left.
func appendRows(path string, rows *spill.Buffer) (err error) {
	if rows.Size() == 0 {
		return nil
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	const longestRow = 1 << 20
	end := make([]byte, min(info.Size(), longestRow))
	if _, err := f.ReadAt(end, info.Size()-int64(len(end))); err != nil {
		return err
	}
	whole := info.Size() - int64(len(end)-bytes.LastIndexByte(end, '\n')-1)
	if whole < info.Size() {
		err = f.Truncate(whole)
	}
	if whole == 0 && err == nil {
		_, err = f.WriteString(Header)
	}
	if err == nil {
		err = rows.CopyTo(f)
	}
	return errors.Join(err, f.Sync())
}
