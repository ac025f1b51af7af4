package unpack

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Tapes and block devices fill a file up with zeros. The readers here end quietly at those, and at no
// other bytes after an archive.

// gzipMembers reads gzip members one after the other. [gzip.Reader] can do so itself, but would take a
// short padding for a header that is cut short.
type gzipMembers struct {
	member gzip.Reader
	stored *bufio.Reader
	err    error
}

func (g *gzipMembers) reset(stored *bufio.Reader) error {
	g.stored, g.err = stored, g.member.Reset(stored)
	g.member.Multistream(false)
	return g.err
}

func (g *gzipMembers) Read(p []byte) (n int, err error) {
	for n == 0 && g.err == nil && len(p) > 0 {
		n, g.err = g.member.Read(p)
		if errors.Is(g.err, io.EOF) {
			g.err = g.nextMember()
		}
	}
	return n, g.err
}

func (g *gzipMembers) nextMember() error {
	next, err := g.stored.Peek(1)
	switch {
	case err != nil:
		return err
	case next[0] == 0:
		return skipPadding(g.stored, gzip.ErrHeader)
	}
	return g.reset(g.stored)
}

// padded reads zstd or bzip2, whose decoders stop just after the bytes that should start another archive.
// Fewer zeros than those bytes, which are four at most, cannot be told from an archive that is cut short.
type padded struct {
	decoder io.Reader
	stored  *bufio.Reader
	err     error
}

const errNoMoreBzip2 = bzip2.StructuralError("bad magic value in continuation file")

func (r *padded) Read(p []byte) (n int, err error) {
	if r.err == nil {
		n, r.err = r.decoder.Read(p)
		if (errors.Is(r.err, zstd.ErrMagicMismatch) || errors.Is(r.err, errNoMoreBzip2)) && r.stored.UnreadByte() == nil {
			r.err = skipPadding(r.stored, r.err)
		}
	}
	return n, r.err
}

// skipPadding returns io.EOF if only zeros are left, and damage if anything else is.
func skipPadding(stored *bufio.Reader, damage error) error {
	for {
		if c, err := stored.ReadByte(); err != nil {
			return err
		} else if c != 0 {
			return damage
		}
	}
}
