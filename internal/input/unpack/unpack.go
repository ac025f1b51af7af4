// Package unpack turns the stored bytes of a file into its content: decompressed, and in UTF-8 if it is
// text. Its errors continue a sentence that starts with the file's name.
package unpack

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// HeadBytes is enough for every signature that we know; tar's is the furthest in.
	HeadBytes     = 512
	maxZstdWindow = 128 << 20
	maxLayers     = 3 // of compression, one inside the other
)

// These errors are about an archive, and no option excuses them.
var (
	// ErrCutShort means that the file ends early, and may be whole later.
	ErrCutShort = errors.New("is incomplete")
	// ErrDamaged means that the bytes are wrong.
	ErrDamaged = errors.New("is damaged")
)

// Unpacker keeps its buffers from file to file.
type Unpacker struct {
	// buffers has one for the stored bytes, one for each layer, and one for decoded text.
	buffers [maxLayers + 2]*bufio.Reader
	gzips   [maxLayers]gzipMembers
	zstds   [maxLayers]*zstd.Decoder
}

// Content is an unpacked file.
type Content struct {
	io.Reader
	// Compression names the outermost one, if there is any.
	Compression string
	// Head holds the first bytes, until the first Read.
	Head []byte

	// decoded means that the file is in UTF-16.
	decoded bool
}

// Open returns a file's content, which is valid until the next call.
func (u *Unpacker) Open(name string, stored io.Reader) (Content, error) {
	c := Content{Reader: stored}
	if err := u.peek(&c, 0); err != nil {
		return c, err
	}
	if isTruncatedMagic(name, c.Head) {
		return c, fmt.Errorf("%w: it has %d bytes, as after a broken download", ErrCutShort, len(c.Head))
	}
	for layer := 0; compressionOf(c.Head) != ""; layer++ {
		if layer == maxLayers {
			return c, fmt.Errorf("is compressed more than %d times over, which is the limit", maxLayers)
		}
		compression := compressionOf(c.Head)
		c.Compression = cmp.Or(c.Compression, compression)
		var err error
		c.Reader, err = u.decompress(compression, layer, u.buffers[layer])
		if err != nil {
			return c, c.Explain(err)
		}
		if err := u.peek(&c, layer+1); err != nil {
			return c, err
		}
	}
	// UTF-8 is left as it is stored, which shares and tails need. It never has a byte as high as UTF-16's mark.
	if err := refuseForeign(c.Head); err != nil || len(c.Head) == 0 || c.Head[0] < 0xfe {
		return c, err
	}
	c.Reader, c.decoded = transform.NewReader(c.Reader, unicode.BOMOverride(transform.Nop)), true
	err := u.peek(&c, maxLayers+1)
	return c, err
}

// peek puts one of the buffers before the content, and sets its Head.
func (u *Unpacker) peek(c *Content, buffer int) (err error) {
	if u.buffers[buffer] == nil {
		u.buffers[buffer] = bufio.NewReaderSize(nil, 64<<10)
	}
	r := u.buffers[buffer]
	r.Reset(c.Reader)
	c.Reader = r
	c.Head, err = r.Peek(HeadBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return c.Explain(err)
	}
	return nil
}

func (u *Unpacker) decompress(compression string, layer int, r *bufio.Reader) (io.Reader, error) {
	switch compression {
	case "gzip":
		return &u.gzips[layer], u.gzips[layer].reset(r)
	case "zstd":
		if u.zstds[layer] == nil {
			// With a concurrency of 1 the decoder starts no goroutine, so it needs no Close.
			z, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
			if err != nil {
				return nil, err
			}
			u.zstds[layer] = z
		}
		return &padded{decoder: u.zstds[layer], stored: r}, u.zstds[layer].Reset(r)
	}
	return &padded{decoder: bzip2.NewReader(r), stored: r}, nil
}

// IsStored reports whether c is the file's stored bytes, so that an offset in it is one in the file.
func (c Content) IsStored() bool {
	_, unchanged := c.Reader.(*bufio.Reader)
	return unchanged && c.Compression == "" && !c.decoded
}

// Explain words an error from reading c.
func (c Content) Explain(err error) error {
	if errors.Is(err, ErrCutShort) || errors.Is(err, ErrDamaged) {
		return err
	}
	if _, ok := errors.AsType[*SourceError](err); ok || c.Compression == "" {
		return fmt.Errorf("could not be read: %w", err)
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%w: its %s data is cut short, as after a broken download", ErrCutShort, c.Compression)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("needs a zstd window above the limit of %d MiB; compress it again without --long", maxZstdWindow>>20)
	}
	return fmt.Errorf("%w (%w); fetch it again", ErrDamaged, err)
}

// Verify reads on to the archive's checksum, and returns the damage that it finds. It gives up on a huge
// file rather than keep the user waiting.
func (c Content) Verify() error {
	const maxBytes = 512 << 20
	if c.Compression == "" {
		return nil
	}
	if _, err := io.CopyN(io.Discard, c, maxBytes); err != nil && !errors.Is(err, io.EOF) {
		return c.Explain(err)
	}
	return nil
}

// SourceError is a failure of the disk or the network, which says nothing about the file's content.
// It does not unwrap: a dropped connection may wrap io.EOF, and must not pass for the file's end.
type SourceError struct{ Cause error }

func (e *SourceError) Error() string { return e.Cause.Error() }

func compressionOf(head []byte) string {
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return "gzip"
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")),
		len(head) >= 4 && head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18": // A skippable frame, as pzstd writes.
		return "zstd"
	case len(head) >= 4 && string(head[:3]) == "BZh" && head[3]-'1' < 9:
		return "bzip2"
	}
	return ""
}

// isTruncatedMagic reports whether a file is an archive that ends before its signature does.
func isTruncatedMagic(name string, content []byte) bool {
	if len(content) == 0 {
		switch strings.ToLower(path.Ext(name)) {
		case ".gz", ".gzip", ".zst", ".zstd", ".bz2":
			return true
		}
		return false
	}
	for _, signature := range []string{"\x1f", "\x28\xb5\x2f", "BZh"} {
		if strings.HasPrefix(signature, string(content)) {
			return true
		}
	}
	return false
}
