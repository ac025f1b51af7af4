package job

import (
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Groups has the values that each [Key]'s Group stands for. They are held as one text, which sorts as the
// list does: each value ends in the byte 0, and its own bytes 0 and 1 are escaped.
type Groups map[int64]string

const valueEnd, escape = 0, 1

var unescape = strings.NewReplacer("\x01\x01", "\x00", "\x01\x02", "\x01")

// Add returns the group of a list of values, which is a 63-bit hash of them. No stored state holds it.
func (g Groups) Add(values [][]byte) int64 {
	text := make([]byte, 0, 128)
	for _, value := range values {
		for _, c := range value {
			if c <= escape {
				text = append(text, escape)
				c++
			}
			text = append(text, c)
		}
		text = append(text, valueEnd)
	}
	group := max(1, int64(xxhash.Sum64(text)>>1))
	if _, known := g[group]; !known {
		g[group] = string(text)
	}
	return group
}

// Values returns those of a group, or nil for the group 0.
func (g Groups) Values(group int64) (values []string) {
	for text := g[group]; text != ""; {
		var value string
		value, text, _ = strings.Cut(text, "\x00")
		if strings.IndexByte(value, escape) >= 0 {
			value = unescape.Replace(value)
		}
		values = append(values, value)
	}
	return values
}
