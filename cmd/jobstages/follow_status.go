package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/internal/words"
	"example.com/jobstages/pipeline"
)

// statusLine shows a stream's status: in place on a terminal, and elsewhere as a line for each change.
type statusLine struct {
	con             console
	quiet, terminal bool

	mu            sync.Mutex
	text, waiting string
	// drawn is set while the terminal's last line holds the status.
	drawn bool
}

func (l *statusLine) show(s pipeline.FollowStatus) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, warning := range s.Warnings {
		l.print("jobstages: warning: " + warning + "\n")
	}
	// Before the first watermark the wait is for a table with no rows. Later ones are progress.
	if s.Waiting != l.waiting && s.Waiting != "" && !s.Finished && (!l.quiet || s.Watermark == 0) {
		l.print("jobstages: " + s.Waiting + "\n")
	}
	if l.waiting = s.Waiting; l.quiet {
		return
	}
	text := describeStatus(s)
	if l.terminal {
		l.draw(text)
	} else if text != l.text {
		l.print(time.Now().Format(time.DateTime) + " " + text + "\n")
	}
	l.text = text
}

// finish leaves the last status on the screen, and names the files that were never counted.
func (l *statusLine) finish(s pipeline.FollowStatus) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.terminal && l.text != "" {
		l.print(l.text + "\n")
	}
	for _, name := range s.Stuck {
		l.print("jobstages: warning: " + name + " is still incomplete or unreadable, so the results lack it\n")
	}
}

// notef writes a message above the status, with --quiet too.
func (l *statusLine) notef(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.print(fmt.Sprintf(format, args...))
}

const eraseLine = "\r\x1b[K"

func (l *statusLine) print(lines string) {
	if l.drawn {
		_, _ = io.WriteString(l.con.err, eraseLine)
		l.drawn = false
	}
	l.con.notef("%s", lines)
}

// draw cuts the text to the terminal's width, as a line that wraps cannot be erased.
func (l *statusLine) draw(text string) {
	if f, ok := l.con.err.(*os.File); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 1 {
			text = text[:min(len(text), width-1)]
		}
	}
	_, _ = io.WriteString(l.con.err, eraseLine+text)
	l.drawn = true
}

func describeStatus(s pipeline.FollowStatus) string {
	watermark := "none"
	if s.Watermark > 0 {
		watermark = source.Hours(s.Watermark)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "watermark %s, %s read, %s, %s late, %s", watermark, words.Count(s.Files, "file"),
		words.Count(s.Repeats, "repeat"), words.Number(s.Late), words.Count(int64(s.Results), "result"))
	for _, extra := range []struct {
		n    int64
		what string
	}{{int64(s.Backlog), "to read"}, {int64(len(s.Stuck)), "stuck"}, {s.Rejects, "rejected"}, {s.Forgotten, "forgotten"}} {
		if extra.n > 0 {
			fmt.Fprintf(&b, ", %s %s", words.Number(extra.n), extra.what)
		}
	}
	if s.Written < s.Watermark {
		b.WriteString(", catching up")
	}
	return b.String()
}
