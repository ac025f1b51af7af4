package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/words"
)

// console is where a command writes: results to out, all else to err.
type console struct {
	out, err io.Writer
}

// notef writes a message to standard error, in the format of [fault.Messagef]. It is the one place where
// settings are spelled as flags. If the write fails there is nowhere left to say so.
func (con console) notef(format string, args ...any) {
	_, _ = io.WriteString(con.err, withoutControls(fault.Messagef(format, args...).AsFlags()))
}

// withoutControls keeps a file's name or a cell from steering the terminal.
func withoutControls(message string) string {
	return strings.Map(func(r rune) rune {
		if (r < ' ' && r != '\n' && r != '\t') || (r >= 0x7f && r < 0xa0) {
			return '\uFFFD'
		}
		return r
	}, message)
}

// notesTo returns a writer for a runner's notes, which hands each to say.
func notesTo(say func(format string, args ...any)) io.Writer {
	return writerFunc(func(note []byte) (int, error) {
		say("%s", string(note))
		return len(note), nil
	})
}

// results returns standard output. A write that waits on a full pipe is given up when ctx ends, and the
// process must then end too.
func (con console) results(ctx context.Context) io.Writer {
	out := words.ForTerminal(con.out)
	return writerFunc(func(data []byte) (int, error) {
		written := make(chan error, 1)
		go func() {
			_, err := out.Write(data)
			written <- err
		}()
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case err := <-written:
			if err != nil {
				return 0, fmt.Errorf("standard output: %w", cmp.Or(errors.Unwrap(err), err))
			}
			return len(data), nil
		}
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// canRedraw reports whether w is a terminal that can erase a line.
func canRedraw(w io.Writer) bool { return isTerminal(w) && os.Getenv("TERM") != "dumb" }
