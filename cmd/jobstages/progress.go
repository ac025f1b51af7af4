package main

import (
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progressDelay keeps the bar from flickering up on a short run.
const progressDelay = 500 * time.Millisecond

// progressBar shows how much of the input has been read, on a terminal only.
type progressBar struct {
	started time.Time

	mu sync.Mutex
	// terminal is nil when nothing is to be shown, or nothing more.
	terminal io.Writer
	bar      *progressbar.ProgressBar
	shown    int64
}

func newProgressBar(con console, wanted bool) *progressBar {
	p := &progressBar{started: time.Now()}
	if wanted && canRedraw(con.err) {
		p.terminal = con.err
	}
	return p
}

func (p *progressBar) update(done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.terminal == nil || total == 0 {
		return
	}
	if p.bar == nil {
		// The bar exists from the start, so that its rate is right, but is drawn only after the delay.
		p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(delayed{p.terminal, p.started.Add(progressDelay)}),
			progressbar.OptionSetDescription("reading"), progressbar.OptionShowBytes(true), progressbar.OptionShowCount(),
			progressbar.OptionShowTotalBytes(true), progressbar.OptionSetPredictTime(true), progressbar.OptionSetWidth(20),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	// A retried read, or an object that is inflated on its way, brings more bytes than were listed.
	done = min(done, total-1)
	if done > p.shown {
		p.shown = done
		_ = p.bar.Set64(done) // A bar that cannot be drawn is no reason to fail.
	}
}

func (p *progressBar) remove() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil && p.terminal != nil {
		_ = p.bar.Finish()
	}
	p.terminal = nil
}

// before returns a writer that removes the bar before it writes to w, which may be the same terminal.
func (p *progressBar) before(w io.Writer) io.Writer {
	return writerFunc(func(data []byte) (int, error) {
		p.remove()
		return w.Write(data)
	})
}

// delayed drops what is written before a time.
type delayed struct {
	w    io.Writer
	from time.Time
}

func (d delayed) Write(data []byte) (int, error) {
	if time.Now().Before(d.from) {
		return len(data), nil
	}
	return d.w.Write(data)
}
