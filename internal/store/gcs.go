package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"time"

	"cloud.google.com/go/storage"
	"github.com/dustin/go-humanize"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iterator"
)

// The client's words for an object's current generation, and for a range with no end.
const latest, toTheEnd = -1, -1

func fileOf(o *storage.ObjectAttrs, bucket string) File {
	address := "gs://" + bucket + "/" + cmp.Or(o.Name, o.Prefix)
	return File{Name: address, Path: address, Size: o.Size, MD5: string(o.MD5), Modified: o.Updated, Version: strconv.FormatInt(o.Generation, 10)}
}

// listObjects lists the objects whose address starts with prefix. With the delimiter "/", each folder
// stands in for all below it.
func listObjects(ctx context.Context, prefix, delimiter string) (files []File, err error) {
	err = call(ctx, prefix, func(r *request) error {
		query := &storage.Query{Prefix: r.name, Delimiter: delimiter, Projection: storage.ProjectionNoACL}
		if err := query.SetAttrSelection([]string{"Name", "Size", "MD5", "Updated", "Generation"}); err != nil {
			return err
		}
		objects := r.bucket.Objects(r.ctx, query)
		for {
			o, err := objects.Next()
			if errors.Is(err, iterator.Done) {
				return nil
			}
			if err != nil {
				return err
			}
			files = append(files, fileOf(o, r.bucket.BucketName()))
			r.watchdog.Reset(stallTimeout)
		}
	})
	return files, err
}

func objectAttrs(ctx context.Context, address string) (o *storage.ObjectAttrs, err error) {
	err = call(ctx, address, func(r *request) error {
		o, err = r.object().Attrs(r.ctx)
		return err
	})
	return o, err
}

func statObject(ctx context.Context, address string) (File, error) {
	o, err := objectAttrs(ctx, address)
	if err != nil {
		return File{}, err
	}
	return fileOf(o, o.Bucket), nil
}

func removeObject(ctx context.Context, address string) error {
	return call(ctx, address, func(r *request) error {
		err := r.object().Delete(r.ctx)
		if errors.Is(err, storage.ErrObjectNotExist) && r.retried.Load() != nil {
			return nil // An earlier try removed it, and its answer was lost.
		}
		return err
	})
}

func writeObject(ctx context.Context, o Output) error {
	return call(ctx, o.Path, func(r *request) error { return r.upload(r.object(), o) })
}

func createObject(ctx context.Context, address string, data []byte) error {
	return call(ctx, address, func(r *request) error {
		err := r.upload(r.object().If(storage.Conditions{DoesNotExist: true}), Output{Data: data})
		if api, ok := errors.AsType[*googleapi.Error](err); !ok || api.Code != http.StatusPreconditionFailed {
			return err
		}
		if r.retried.Load() != nil {
			// An earlier try may have made it, and its answer been lost.
			if stored, err := ReadFile(ctx, address); err != nil || bytes.Equal(stored, data) {
				return err
			}
		}
		return fs.ErrExist
	})
}

// upload is atomic, as an object appears only when its upload is closed.
func (r *request) upload(object *storage.ObjectHandle, o Output) error {
	const slowestBytesPerSecond = 100 * humanize.KiByte
	// The client keeps a chunk until it is stored, to send it again.
	w := object.NewWriter(r.ctx)
	if o.WriteTo == nil {
		w.ChunkSize = min(w.ChunkSize, len(o.Data)+1) // It would allocate 16 MiB for the smallest object.
	}
	w.ChunkRetryDeadline = stallTimeout + time.Duration(w.ChunkSize/slowestBytesPerSecond)*time.Second
	w.ProgressFunc = func(int64) { r.watchdog.Reset(w.ChunkRetryDeadline) }
	r.watchdog.Reset(w.ChunkRetryDeadline)
	if err := o.writeTo(w); err != nil {
		return err
	}
	return w.Close()
}

// objectReader gives up on a download that stalls. The client below it resumes a dropped connection at
// the byte where it broke.
type objectReader struct {
	*request
	body io.ReadCloser
}

func openObject(ctx context.Context, address string, generation, offset, length int64) (io.ReadCloser, error) {
	r, err := begin(ctx, address)
	if err != nil {
		return nil, err
	}
	body, err := r.object().Generation(generation).NewRangeReader(r.ctx, offset, length)
	if err != nil {
		defer r.end()
		return nil, r.describe(err)
	}
	r.watchdog.Stop()
	return objectReader{r, body}, nil
}

func (r objectReader) Read(p []byte) (int, error) {
	r.watchdog.Reset(stallTimeout)
	defer r.watchdog.Stop()
	n, err := r.body.Read(p)
	if err == io.EOF {
		return n, err
	}
	return n, r.describe(err)
}

func (r objectReader) Close() error {
	defer r.end()
	return r.body.Close()
}

// objectRanges makes a request for each read.
type objectRanges struct {
	ctx              context.Context
	address          string
	generation, size int64
}

func openObjectRanges(ctx context.Context, address string) (Ranges, error) {
	o, err := objectAttrs(ctx, address)
	if err != nil {
		return Ranges{}, err
	}
	if o.ContentEncoding == "gzip" {
		return Ranges{}, ErrSequential
	}
	return Ranges{objectRanges{ctx, address, o.Generation, o.Size}, io.NopCloser(nil), o.Size}, nil
}

func (o objectRanges) ReadAt(p []byte, offset int64) (int, error) {
	length := min(int64(len(p)), o.size-offset)
	if offset < 0 || length <= 0 {
		return 0, io.EOF
	}
	body, err := openObject(o.ctx, o.address, o.generation, offset, length)
	if err != nil {
		return 0, err
	}
	defer func() { _ = body.Close() }()
	n, err := io.ReadFull(body, p[:length])
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}
