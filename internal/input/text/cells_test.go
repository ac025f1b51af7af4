package text

import (
	"encoding/csv"
	"strings"
	"testing"
)

// FuzzDelimited checks the splitting of a row against encoding/csv.
func FuzzDelimited(f *testing.F) {
	for _, seed := range []string{"1234567890123456,,12345678,0,,8,,,,,,,", "\"5\",,\"6\",7,,0,\"a,\n\"\"b\",0,2,,,,0", "1,2,3,0", "1\t2\t3\t0\r"} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		delimiter := Delimiters[choice%CommonDelimiters]
		// The chunker lets no lone CR through, and encoding/csv knows no byte order mark.
		text = strings.TrimSuffix(text, "\n") + "\n"
		if strings.Contains(strings.ReplaceAll(text, "\r\n", ""), "\r") || strings.HasPrefix(text, byteOrderMark) {
			return
		}
		data, line := []byte(text+strings.Repeat("1", Lookahead)+"\n"), strings.IndexByte(text, '\n')+1
		peer := csv.NewReader(strings.NewReader(text))
		peer.Comma = rune(delimiter)
		want, peerErr := peer.Read()

		length, _ := RowLength(data, delimiter, 0)
		cells, err := Dialect{Delimiter: delimiter}.Split(nil, data[:length-1])
		// We also take spaces around quotes and a quote inside a bare cell, so only what the peer takes compares.
		if peerErr != nil || strings.TrimSpace(text[:line]) == "" {
			return
		}
		if err != nil || len(cells) != len(want) || int64(length) != peer.InputOffset() {
			t.Fatalf("got %q in %d bytes, %v; encoding/csv has %q in %d", cells, length, err, want, peer.InputOffset())
		}
		for i := range cells {
			if got := strings.ReplaceAll(string(cells[i]), "\r\n", "\n"); got != want[i] {
				t.Fatalf("cell %d is %q; encoding/csv has %q", i, got, want[i])
			}
		}
	})
}
