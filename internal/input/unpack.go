package input

import (
	"bufio"
	"bytes"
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

// peekBytes is enough for every signature that we know; tar's is the furthest in.
const peekBytes = 512

// unpacker turns a file's stored bytes into UTF-8 text. It keeps its buffers from file to file.
type unpacker struct {
	buffers [maxLayers + 1]*bufio.Reader
	gzips   [maxLayers]gzipMembers
	zstds   [maxLayers]*zstd.Decoder
}

// text is an unpacked file.
type text struct {
	io.Reader
	// compression names the outermost one, if there is any.
	compression string
}

func (u *unpacker) open(name string, stored io.Reader) (text, error) {
	t := text{Reader: stored}
	for layer := 0; ; layer++ {
		if u.buffers[layer] == nil {
			u.buffers[layer] = bufio.NewReaderSize(nil, 64<<10)
		}
		r := u.buffers[layer]
		r.Reset(t.Reader)
		head, err := r.Peek(peekBytes)
		if err != nil && !errors.Is(err, io.EOF) {
			return t, t.explain(err)
		}
		if layer == 0 && isStump(name, head) {
			return t, fmt.Errorf("%w: it has %d bytes, as after a broken download", ErrCutShort, len(head))
		}
		compression := compressionOf(head)
		if compression == "" {
			t.Reader, err = decodeText(r, head)
			return t, err
		}
		if layer == maxLayers {
			return t, fmt.Errorf("is compressed more than %d times over, which is the limit", maxLayers)
		}
		if layer == 0 {
			t.compression = compression
		}
		if t.Reader, err = u.decompress(compression, layer, r); err != nil {
			return t, t.explain(err)
		}
	}
}

func (u *unpacker) decompress(compression string, layer int, r *bufio.Reader) (io.Reader, error) {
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

// explain words an error from reading t as the rest of a sentence that starts with the file's name.
func (t text) explain(err error) error {
	if _, ok := errors.AsType[*sourceError](err); ok || t.compression == "" {
		return fmt.Errorf("could not be read: %w", err)
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%w: its %s data is cut short, as after a broken download", ErrCutShort, t.compression)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("needs a zstd window above the limit of %d MiB; compress it again without --long", maxZstdWindow>>20)
	}
	return fmt.Errorf("%w (%w); fetch it again", ErrDamaged, err)
}

// sourceError is a failure of the disk or the network, which says nothing about the file's content.
// It does not unwrap: a dropped connection may wrap io.EOF, and must not pass for the file's end.
type sourceError struct{ error }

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

// isStump reports whether a file is an archive that ends before its signature does.
func isStump(name string, content []byte) bool {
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

// decodeText refuses what is not text, and turns UTF-16 into UTF-8.
func decodeText(r io.Reader, head []byte) (io.Reader, error) {
	if what := foreignFormat(head); what != "" {
		return nil, errors.New("is " + what)
	}
	starts := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	order := unicode.LittleEndian
	switch {
	case starts("\xff\xfe"), len(head) >= 4 && head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
	case starts("\xfe\xff"), len(head) >= 4 && head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		order = unicode.BigEndian
	default:
		return r, nil
	}
	return transform.NewReader(r, unicode.UTF16(order, unicode.UseBOM).NewDecoder()), nil
}
