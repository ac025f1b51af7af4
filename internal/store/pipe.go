package store

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"example.com/jobstages/internal/paths"
	"example.com/jobstages/internal/words"
)

// IsStream reports whether path is a device, a pipe or an open descriptor, which a rename must not replace.
func IsStream(path string) bool {
	if path == paths.StandardInputFile || path == "/dev/stdout" || path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/") {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// openLocal is os.OpenFile, but its wait for the other end of a named pipe ends with ctx.
func openLocal(ctx context.Context, path string, flag int) (*os.File, error) {
	if info, err := os.Stat(path); err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
		return os.OpenFile(path, flag, 0)
	}
	var f *os.File
	var err error
	opened := make(chan struct{})
	go func() {
		f, err = os.OpenFile(path, flag, 0)
		close(opened)
	}()
	select {
	case <-opened:
		return f, err
	case <-ctx.Done():
	}
	// Only another end wakes the open. Left waiting, it would swallow the next program that opens the pipe.
	if bothEnds, err := os.OpenFile(path, os.O_RDWR|syscall.O_NONBLOCK, 0); err == nil {
		<-opened
		_ = f.Close() // Nothing went through either.
		_ = bothEnds.Close()
	}
	return nil, context.Cause(ctx)
}

// openStandardInput goes on where the process's own descriptor stands. Opening its path would start a file
// again, fail for a socket, and wait for a named pipe's next writer.
func openStandardInput() io.ReadCloser {
	// Closing the descriptor would not wake a read that waits on it, but closing this pipe does.
	r, w := io.Pipe()
	go func() {
		_, err := io.Copy(w, bufio.NewReaderSize(struct{ io.Reader }{os.Stdin}, 256<<10))
		w.CloseWithError(err)
	}()
	return r
}

func writeStream(ctx context.Context, o Output) error {
	f, err := openLocal(ctx, o.Path, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = f.Close() })() // wakes a write that no one reads
	err = errors.Join(o.writeTo(words.ForTerminal(f)), f.Close())
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
