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

// statusLine shows a stream's status: in place on a terminal, and elsewhere as a line a minute at most.
type statusLine struct {
	con             console
	quiet, terminal bool

	mu            sync.Mutex
	text, waiting string
	// logged is the last line of the log.
	logged   string
	loggedAt time.Time
	// drawn is set while the terminal's last line holds the status.
	drawn bool
}

func (l *statusLine) show(s pipeline.FollowStatus) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, warning := range s.Warnings {
		l.print("jobstages: warning: " + warning.Text + "\n")
	}
	// Before the first watermark the wait is for a table with no rows. Later ones are progress, which a log has in its lines.
	isProgress := s.Watermark != 0
	if s.Waiting != l.waiting && s.Waiting != "" && !s.Finished && (!isProgress || l.terminal && !l.quiet) {
		l.print("jobstages: " + s.Waiting + "\n")
	}
	l.waiting = s.Waiting
	if l.quiet {
		return
	}
	l.text = describeStatus(s)
	if l.terminal {
		l.draw(l.text)
		return
	}
	if isProgress && s.Waiting != "" && !s.Finished {
		l.text += "; " + s.Waiting
	}
	if time.Since(l.loggedAt) >= logPause {
		l.log()
	}
}

// logPause is the least time between two lines of a log, but for the last.
const logPause = time.Minute

func (l *statusLine) log() {
	if l.text != l.logged {
		l.logged, l.loggedAt = l.text, time.Now()
		l.print(l.loggedAt.Format(time.DateTime) + " " + l.text + "\n")
	}
}

// finish leaves the last status on the screen.
func (l *statusLine) finish() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.terminal {
		l.log()
	} else if l.text != "" {
		l.print(l.text + "\n")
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
		watermark = source.When(s.Watermark, s.Dated)
	}
	var read, lags []string
	if s.Tasks.Lag != nil {
		lags = append(lags, words.Number(*s.Tasks.Lag)+" in tasks")
	}
	if s.Jobs.Lag != nil {
		lags = append(lags, words.Number(*s.Jobs.Lag)+" in jobs")
	}
	if files := s.Tasks.Files + s.Jobs.Files; files > 0 || lags == nil {
		read = append(read, words.Count(files, "file"))
	}
	if lags != nil {
		read = append(read, words.Count(s.Tasks.Records+s.Jobs.Records, "record"))
	}
	var b strings.Builder
	fmt.Fprintf(&b, "watermark %s, %s read, %s, %s late, %s", watermark, strings.Join(read, " and "),
		words.Count(s.Repeats, "repeat"), words.Number(s.Late), words.Count(int64(s.Results), "result"))
	for _, row := range []string{"stage", "alert"} {
		if size, written := s.Tables[row+"s"]; written {
			b.WriteString(", " + words.Count(size.Rows, row))
		}
	}
	for _, extra := range []struct {
		n    int64
		what string
	}{{int64(s.Backlog), "to read"}, {int64(len(s.Stuck)), "stuck"}, {s.Tasks.Empty + s.Jobs.Empty, "empty"}, {s.Rejects, "rejected"}, {s.Forgotten, "forgotten"}} {
		if extra.n > 0 {
			fmt.Fprintf(&b, ", %s %s", words.Number(extra.n), extra.what)
		}
	}
	if len(lags) > 0 {
		b.WriteString(", lag " + strings.Join(lags, " and "))
	}
	if s.Written < s.Watermark {
		b.WriteString(", catching up")
	}
	return b.String()
}
