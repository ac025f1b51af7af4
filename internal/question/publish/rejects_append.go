package publish

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/store"
)

// objectPace is the least time between two writes of one object, of which Cloud Storage takes about one a second.
const objectPace = 1100 * time.Millisecond

// RejectsFile is the list of bad rows of a stream, which grows, and holds no row twice, so that input
// may be read again. It reads the file only when someone else has changed it.
type RejectsFile struct {
	path string
	// version is that of the file as it was last seen, or empty.
	version string
	listed  map[[sha256.Size]byte]bool
	// content is all that the file should hold. It is dropped once a local file does.
	content []byte
	wroteAt time.Time
}

// NewRejectsFile touches no file.
func NewRejectsFile(path string) *RejectsFile { return &RejectsFile{path: path} }

// Check refuses a file that is not a rejects file. It changes nothing.
func (f *RejectsFile) Check(ctx context.Context) error {
	if store.IsStream(f.path) {
		return fmt.Errorf("cannot write %s: follow reads its rejects file back, so it cannot be a pipe or a device", f.path)
	}
	old, err := store.ReadFile(ctx, f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	header, err := listRejects(nil)
	if err != nil {
		return err
	}
	if len(old) > 0 && !bytes.HasPrefix(old, bytes.TrimSpace(header)) {
		return fmt.Errorf("cannot write %s: it exists, and is not a rejects file", f.path)
	}
	f.version, f.listed, f.content = "", map[[sha256.Size]byte]bool{}, nil
	if len(old) == 0 {
		old = header
	}
	// A kill may have cut the last row short. Its input is read again, and lists it anew.
	if err := f.take(old); err != nil && bytes.HasSuffix(old, []byte("\n")) {
		return fmt.Errorf("cannot add to %s: %w", f.path, err)
	}
	return nil
}

// take adds the new ones among the records of a CSV text to the content, up to the first error.
func (f *RejectsFile) take(text []byte) error {
	records, err := readRecords(text)
	b := bytes.NewBuffer(f.content)
	w := csv.NewWriter(b)
	for _, record := range records {
		if key := sha256.Sum256(fmt.Appendf(nil, "%q", record)); !f.listed[key] {
			f.listed[key] = true
			err = errors.Join(err, w.Write(record))
		}
	}
	w.Flush()
	f.content = b.Bytes()
	return err
}

func readRecords(text []byte) (records [][]string, err error) {
	for r := csv.NewReader(bytes.NewReader(text)); r.InputOffset() < int64(len(bytes.TrimRight(text, "\r\n"))); {
		record, err := r.Read()
		if err != nil {
			return records, err
		}
		records = append(records, record)
	}
	return records, nil
}

// Add lists those of the files' bad rows that are new. It makes the rejects file if there is none.
func (f *RejectsFile) Add(ctx context.Context, files ...input.Report) error {
	now, err := store.Stat(ctx, f.path)
	known := err == nil && now.Version == f.version
	if !known {
		if err := f.Check(ctx); err != nil {
			return err
		}
	}
	f.version = "" // A failure leaves the file unknown.
	more, err := listRejects(files)
	if err != nil {
		return err
	}
	if err := f.take(more); err != nil {
		return err
	}
	if err := f.write(ctx, known); err != nil {
		return err
	}
	now, err = store.Stat(ctx, f.path)
	f.version = now.Version
	return err
}

// write appends to a local file that is known, since writing all anew would cost more with every row.
func (f *RejectsFile) write(ctx context.Context, known bool) error {
	content := f.content
	if store.IsRemote(f.path) {
		time.Sleep(objectPace - time.Since(f.wroteAt))
		defer func() { f.wroteAt = time.Now() }()
	} else {
		f.content = nil
		if known {
			return appendTo(f.path, content)
		}
	}
	return store.Write(ctx, store.Output{Path: f.path, Data: content})
}

func appendTo(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		_, err = file.Write(data)
		err = errors.Join(err, file.Sync(), file.Close())
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", path, pathErr.Err)
	}
	return err
}
