package cell

import "bytes"

// Trim drops the spaces around text that is no name, and the byte order mark of a file that was joined.
func Trim(text []byte) []byte {
	if n := len(text); n > 0 && (!IsVisible(text[0]) || !IsVisible(text[n-1])) {
		return bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF")))
	}
	return text
}

// IsVisible reports whether c is ASCII, and no space.
func IsVisible(c byte) bool { return c-'!' <= '~'-'!' }
