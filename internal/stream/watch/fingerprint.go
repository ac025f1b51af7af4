package watch

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path/filepath"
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

// fileKey is a hash of a file's place, size and time.
type fileKey [12]byte

func keyOf(place string, size, modifiedNanos int64) fileKey {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %d %s", size, modifiedNanos, place))
	return fileKey(sum[:])
}

// fingerprintOf leaves out a local file's own name, so that it is known after a rename. Its folder and its
// input may be columns.
func fingerprintOf(f store.File) fingerprint {
	place := f.Path
	if !store.IsRemote(place) {
		place = filepath.Dir(place) + "\x00" + f.Input
	}
	return fingerprint{key: keyOf(place, f.Size, f.Modified.UnixNano()), version: uint64(hashOf(f.Version))}
}

// id is the file of the [mark] that goes with the fingerprint.
func (r fingerprint) id() int64 {
	return int64(binary.BigEndian.Uint64(r.key[:]) ^ uint64(r.checksum))
}

func (rs Fingerprints) add(r fingerprint) Fingerprints {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(append(rs, r.key[:]...), r.version), r.checksum)
}

// fingerprintIndex holds several for a key where files have the same size and time.
type fingerprintIndex map[fileKey][]fingerprint

func (rs Fingerprints) index() fingerprintIndex {
	all := make(fingerprintIndex, len(rs)/fingerprintBytes)
	for b := range slices.Chunk(rs[:len(rs)-len(rs)%fingerprintBytes], fingerprintBytes) {
		all[fileKey(b)] = append(all[fileKey(b)], fingerprint{fileKey(b), binary.BigEndian.Uint64(b[12:]), binary.BigEndian.Uint32(b[20:])})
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

// find reports whether f has been read, here or under another name. If so, it returns the fingerprint for f as it is now.
func (all fingerprintIndex) find(ctx context.Context, f store.File) (now fingerprint, found bool) {
	now = fingerprintOf(f)
	// Earlier releases took the whole path for the place.
	alike := slices.Concat(all[now.key], all[keyOf(f.Path, f.Size, f.Modified.UnixNano())])
	if len(alike) == 0 {
		return now, false
	}
	if i := slices.IndexFunc(alike, func(r fingerprint) bool { return r.version == now.version }); i >= 0 {
		now.checksum = alike[i].checksum
		return now, true
	}
	var err error
	now.checksum, err = checksum(ctx, f.Path)
	return now, slices.ContainsFunc(alike, func(r fingerprint) bool { return r.version == 0 || err == nil && r.checksum == now.checksum })
}
