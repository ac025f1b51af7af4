package snapshot

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"

	"example.com/jobstages/internal/store"
)

// verify looks for the damage that befalls files: a _metadata that is cut short
// or overwritten, and state files that are gone or of another size.
func verify(ctx context.Context, dir string, crc *uint32) error {
	metadata, err := store.ReadFile(ctx, store.Join(dir, metadataName))
	if err != nil {
		return err
	}
	refs, err := references(metadata, dir)
	if err != nil {
		return err
	}
	if crc != nil && *crc != crc32.ChecksumIEEE(metadata) {
		return errors.New("its _metadata has changed since it was written")
	}
	for _, ref := range refs {
		if err := ref.verify(ctx); err != nil {
			return err
		}
	}
	return nil
}

type reference struct {
	path string
	size int64
}

func (r reference) verify(ctx context.Context) error {
	if _, err := store.Modified(ctx, r.path); err != nil {
		return fmt.Errorf("a file of its state is missing: %w", err)
	}
	if info, err := os.Stat(r.path); err == nil && info.Size() != r.size {
		return fmt.Errorf("%s has %d bytes, not %d", r.path, info.Size(), r.size)
	}
	return nil
}
