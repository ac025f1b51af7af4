package watch

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"example.com/jobstages/internal/store"
)

// Fingerprints holds a fingerprint for each file of a table that has been read and is still there. It passes
// through the runner at every poll, so it is packed, and opened only after a restart. It is part of the
// stored format.
type Fingerprints []byte

const fingerprintBytes = 24

// fingerprint stands for one state of a file.
type fingerprint struct {
	key fileKey
	// version is a hash of store.File.Version, and 0 if that is unknown.
	version uint64
	// checksum tells a file that was replaced from one that was only copied back or given new permissions.
	checksum uint32
}

// fileKey is a hash of a file's path, size and time.
type fileKey [12]byte

func keyOf(path string, size, modifiedNanos int64) fileKey {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %d %s", size, modifiedNanos, path))
	return fileKey(sum[:])
}

func fingerprintOf(f store.File) fingerprint {
	return fingerprint{key: keyOf(f.Path, f.Size, f.Modified.UnixNano()), version: uint64(hashOf(f.Version))}
}

func (rs Fingerprints) add(r fingerprint) Fingerprints {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(append(rs, r.key[:]...), r.version), r.checksum)
}

func (rs Fingerprints) byKey() map[fileKey]fingerprint {
	all := make(map[fileKey]fingerprint, len(rs)/fingerprintBytes)
	for b := range slices.Chunk(rs[:len(rs)-len(rs)%fingerprintBytes], fingerprintBytes) {
		all[fileKey(b)] = fingerprint{fileKey(b), binary.BigEndian.Uint64(b[12:]), binary.BigEndian.Uint32(b[20:])}
	}
	return all
}

// checksum is 0 for an object, whose time changes whenever its content does.
func checksum(ctx context.Context, path string) (uint32, error) {
	if store.IsRemote(path) {
		return 0, nil
	}
	r, err := store.Open(ctx, path)
	if err != nil {
		return 0, err
	}
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, r)
	return sum.Sum32(), errors.Join(err, r.Close())
}

// covers reports whether f, which has the fingerprint's key, is still what was read. If so, it returns
// the fingerprint for f as it is now.
func (r fingerprint) covers(ctx context.Context, f store.File) (fingerprint, bool) {
	now := fingerprintOf(f)
	if r.version == now.version {
		return r, true
	}
	var err error
	now.checksum, err = checksum(ctx, f.Path)
	return now, r.version == 0 || err == nil && now.checksum == r.checksum
}
