package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/words"
)

// console is where a command writes: results to out, all else to err.
type console struct {
	out, err io.Writer
}

// notef writes a message to standard error, in the format of [fault.Messagef]. It is the one place where
// settings are spelled as flags. If the write fails there is nowhere left to say so.
func (con console) notef(format string, args ...any) {
	_, _ = io.WriteString(con.err, words.EscapeControls(fault.Messagef(format, args...).AsFlags()))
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

// checkFormat refuses bytes that a terminal cannot show.
func (con console) checkFormat(output, format string) error {
	if output == "" && spec.Format(format) == spec.Parquet && words.IsTerminal(con.out) {
		return fault.Configf("Parquet is not text; name a file for it with {output}")
	}
	return nil
}

// canRedraw reports whether w is a terminal that can erase a line.
func canRedraw(w io.Writer) bool { return words.IsTerminal(w) && os.Getenv("TERM") != "dumb" }
