package rows

import (
	"bytes"
	"math"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
	"example.com/jobstages/internal/input/columns"
)

// This file remembers what the latest rows' cells came to, since most rows repeat a type and a minute.

// recent holds for one layout.
type recent struct {
	of *columns.Layout
	// types is indexed by a hash of the spelling.
	types [64]struct {
		text string
		t    datatypes.EventType
	}
	// A time of bare digits, up to longest, is so many units. unit is 0 if that is not so.
	unit, longest int64
	// minute is the start of a date-time such as 2024-03-04T09:30, and offset what follows its seconds.
	// Together they stand for the time start.
	minute [2]uint64
	offset []byte
	start  datatypes.Micros
}

// remember makes b.recent hold for the layout.
func (b *Builder) remember() {
	if l := b.Layout; b.recent.of != l {
		b.recent = recent{of: l, unit: l.TimeUnit(), minute: [2]uint64{math.MaxUint64}}
		b.recent.longest = int64(l.Clock.Latest()) / max(b.recent.unit, 1)
	}
}

func (r *recent) eventType(text []byte) (datatypes.EventType, error) {
	const maxBytes = 100
	n := len(text)
	if n == 0 || n > maxBytes {
		return r.of.Type(trim(text))
	}
	entry := &r.types[(uint(n)+uint(text[0])*3+uint(text[n/2])*5+uint(text[n-1])*7)%uint(len(r.types))]
	if entry.text == string(text) {
		return entry.t, nil
	}
	t, err := r.of.Type(trim(text))
	if err == nil {
		entry.text, entry.t = string(text), t
	}
	return t, err
}

const minuteBytes = len("2024-03-04T09:30")

// quickTime reads bare digits, or a date-time in the same minute as the latest.
func (r *recent) quickTime(text []byte) (datatypes.Micros, bool) {
	if r.unit != 0 {
		n, ok := quickDigits(text)
		return datatypes.Micros(n * r.unit), ok && n <= r.longest
	}
	if len(text) <= minuteBytes || cell.Word(text) != r.minute[0] || cell.Word(text[8:]) != r.minute[1] {
		return 0, false
	}
	micros, offset, ok := cutSeconds(text[minuteBytes:])
	return r.start + micros, ok && (len(offset)|len(r.offset) == 0 || bytes.Equal(offset, r.offset))
}

// time is columns.Layout.Time.
func (r *recent) time(text []byte) (t datatypes.Micros, ambiguous bool, err error) {
	if t, ok := r.quickTime(text); ok {
		return t, false, nil
	}
	text = trim(text)
	t, ambiguous, err = r.of.Time(text)
	if err != nil || ambiguous || len(text) <= minuteBytes || text[4] != '-' || text[13] != ':' || text[11] == '2' && text[12] == '4' || r.of.Clock.HasFormat() {
		return t, ambiguous, err
	}
	if micros, offset, ok := cutSeconds(text[minuteBytes:]); ok {
		r.minute, r.start = [2]uint64{cell.Word(text), cell.Word(text[8:])}, t-micros
		r.offset = append(r.offset[:0], offset...)
	}
	return t, false, nil
}

// cutSeconds reads the start of text such as :07.25Z, with up to six decimals.
func cutSeconds(text []byte) (micros datatypes.Micros, rest []byte, ok bool) {
	if len(text) < 3 || text[0] != ':' || text[1]-'0' > 5 || text[2]-'0' > 9 {
		return 0, nil, false
	}
	micros = datatypes.Micros((text[1]-'0')*10+text[2]-'0') * 1e6
	if len(text) == len(":07.123456") && text[3] == '.' {
		digits := cell.Word(text[2:])&^0xffff | 0x3030
		if n, ok := cell.EightDigits(digits); ok {
			return micros + datatypes.Micros(n), nil, true
		}
	}
	rest = text[3:]
	if len(rest) > 1 && rest[0] == '.' && rest[1]-'0' <= 9 {
		rest = rest[1:]
		for unit := datatypes.Micros(1e5); unit > 0 && cell.StartsWithDigit(rest); unit /= 10 {
			micros += datatypes.Micros(rest[0]-'0') * unit
			rest = rest[1:]
		}
	}
	return micros, rest, len(rest) == 0 || rest[0] == 'Z' || rest[0] == '+' || rest[0] == '-'
}

// quickDigits reads bare digits. It may look at the bytes between the length and the capacity of text.
func quickDigits(text []byte) (int64, bool) {
	if len(text) == 0 || cap(text) < cell.MaxDigits {
		return 0, false
	}
	return cell.ReadDigits((*[cell.MaxDigits]byte)(text[:cell.MaxDigits]), uint32(len(text)))
}
