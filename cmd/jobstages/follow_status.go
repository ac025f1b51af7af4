package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/spec"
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
	// logged is the last line of the log, and counts the same without its watermark.
	logged, counts string
	loggedAt       time.Time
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
	l.waiting = s.Waiting
	if l.quiet {
		return
	}
	l.text = describeStatus(s)
	s.Watermark, s.Written = 0, 0
	counts := describeStatus(s)
	switch since := time.Since(l.loggedAt); {
	case l.terminal:
		l.draw(l.text)
	case since >= watermarkPause, counts != l.counts && (s.Records == 0 || since >= recordsPause):
		l.counts = counts
		l.log()
	}
}

// These are the least times between two lines of a log: about topics, whose counts change several times a
// second, and about a watermark alone, which may follow the clock.
const recordsPause, watermarkPause = 2 * time.Second, time.Minute

func (l *statusLine) log() {
	if l.text != l.logged {
		l.logged, l.loggedAt = l.text, time.Now()
		l.print(l.loggedAt.Format(time.DateTime) + " " + l.text + "\n")
	}
}

// finish leaves the last status on the screen, and names the input that was never counted.
func (l *statusLine) finish(s pipeline.FollowStatus) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.terminal {
		l.log()
	} else if l.text != "" {
		l.print(l.text + "\n")
	}
	for _, name := range s.Stuck {
		trouble := " is still incomplete or unreadable, so the results lack all or part of it\n"
		if spec.IsTopic(name) {
			trouble = " could not be reached, so the results may lack its last records\n"
		}
		l.print("jobstages: warning: " + name + trouble)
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

func describeRead(s pipeline.FollowStatus) string {
	var read []string
	if s.Files > 0 || !s.TaskLag.Present && !s.JobLag.Present {
		read = append(read, words.Count(s.Files, "file"))
	}
	if s.TaskLag.Present || s.JobLag.Present {
		read = append(read, words.Count(s.Records, "record"))
	}
	return strings.Join(read, " and ")
}

func describeStatus(s pipeline.FollowStatus) string {
	watermark := "none"
	if s.Watermark > 0 {
		watermark = source.When(s.Watermark, s.Dated)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "watermark %s, %s read, %s, %s late, %s", watermark, describeRead(s),
		words.Count(s.Repeats, "repeat"), words.Number(s.Late), words.Count(int64(s.Results), "result"))
	if s.Stages.Present {
		b.WriteString(", " + words.Count(s.Stages.Value, "stage"))
	}
	if s.Alerts.Present {
		b.WriteString(", " + words.Count(s.Alerts.Value, "alert"))
	}
	for _, extra := range []struct {
		n    int64
		what string
	}{{int64(s.Backlog), "to read"}, {int64(len(s.Stuck)), "stuck"}, {s.EmptyRecords, "empty"}, {s.Rejects, "rejected"}, {s.Forgotten, "forgotten"}} {
		if extra.n > 0 {
			fmt.Fprintf(&b, ", %s %s", words.Number(extra.n), extra.what)
		}
	}
	var lags []string
	for table, lag := range []datatypes.Optional[int64]{s.TaskLag, s.JobLag} {
		if lag.Present {
			lags = append(lags, words.Number(lag.Value)+[]string{" in tasks", " in jobs"}[table])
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
