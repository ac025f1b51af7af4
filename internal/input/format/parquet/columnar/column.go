package columnar

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"example.com/jobstages/internal/input/rows"
)

// Column is a leaf of the schema.
type Column struct {
	// Path joins the names from the top down with dots.
	Path string
	// Duration is the unit of a column whose integers are lengths of time, or times of day. It is 0 for any other.
	Duration time.Duration
	// Unit is that of a timestamp. It is 0 for any other column, and for an INT96.
	Unit time.Duration

	physical format.Type
	// width is the bytes of a stored value, or 0 if each has its own length.
	width   int
	meaning meaning
	// scale counts a decimal's places.
	scale int
	// present is the definition level of a value that is not null.
	present  int32
	repeated bool
}

// meaning is what the stored values stand for.
type meaning uint8

const (
	asStored meaning = iota
	unsigned
	decimal
	instant
	localTime
	date
	timeOfDay
	identifier
	foreign
)

// A boolean takes a bit in the file, and a byte once it is decoded.
var widths = map[format.Type]int{format.Boolean: 1, format.Int32: 4, format.Float: 4, format.Int64: 8, format.Double: 8, format.Int96: 12}

func (c *Column) setType(e format.SchemaElement) {
	c.physical, c.width = e.Type.V, widths[e.Type.V]
	if c.physical == format.FixedLenByteArray {
		c.width = int(e.TypeLength.V)
	}
	logical := e.LogicalType.Value
	if logical == nil && e.ConvertedType.Valid {
		logical = logicalOf(e)
	}
	switch t := logical.(type) {
	case nil, *format.StringType, *format.EnumType, *format.JsonType, *format.NullType:
	case *format.IntType:
		if !t.IsSigned {
			c.meaning = unsigned
		}
	case *format.DecimalType:
		c.meaning, c.scale = decimal, int(t.Scale)
	case *format.TimestampType:
		c.meaning, c.Unit = localTime, t.Unit.Value.Duration()
		if t.IsAdjustedToUTC {
			c.meaning = instant
		}
	case *format.TimeType:
		c.meaning = timeOfDay
		c.Duration = t.Unit.Value.Duration()
	case *format.DateType:
		c.meaning = date
	case *format.UUIDType:
		c.meaning = identifier
	default:
		c.meaning = foreign
	}
	const mostPlaces, widest = 76, 1 << 20 // the places of a decimal of 256 bits
	switch {
	case c.scale < 0 || c.scale > mostPlaces, c.width > widest, c.width <= 0 && c.physical != format.ByteArray,
		c.meaning == identifier && c.width != len(uuid.UUID{}),
		(c.Unit != 0 || c.meaning == date || c.meaning == timeOfDay || c.meaning == unsigned) && !c.isInteger():
		c.meaning = foreign
	}
}

// logicalOf translates the annotation that older writers use.
func logicalOf(e format.SchemaElement) format.LogicalTypeValue {
	switch e.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json, deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return nil
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{}
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: format.TimeUnit{Value: &format.MilliSeconds{}}}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MilliSeconds{}}}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	}
	return &format.BsonType{} // or another that we do not read
}

func (c *Column) isInteger() bool { return c.physical == format.Int32 || c.physical == format.Int64 }

// IsText reports whether the column holds strings.
func (c *Column) IsText() bool { return c.physical == format.ByteArray && c.meaning == asStored }

// IsNumber reports whether the column holds integers or floats.
func (c *Column) IsNumber() bool {
	return c.physical == format.Float || c.physical == format.Double ||
		(c.isInteger() && (c.meaning == asStored || c.meaning == unsigned || (c.meaning == decimal && c.scale == 0)))
}

// IsDateTime reports whether the column holds timestamps or dates.
func (c *Column) IsDateTime() bool {
	return c.Unit != 0 || c.meaning == date || c.physical == format.Int96
}

// IsLocal reports whether the column holds timestamps with no zone.
func (c *Column) IsLocal() bool { return c.meaning == localTime }

// IsTimeOfDay reports whether the column holds times with no date.
func (c *Column) IsTimeOfDay() bool { return c.meaning == timeOfDay }

// Readable reports whether each row has at most one value, of a type that we know.
func (c *Column) Readable() bool { return !c.repeated && c.meaning != foreign }

// A float skips whole numbers from here on.
const exactInFloat, exactInDouble = 1 << 24, 1 << 53

// wholes converts the stored values from the position first on, as many as fit, and returns their bounds.
func (c *Column) wholes(into []int64, v *vector, first int) (low, high int64) {
	low, high = math.MaxInt64, math.MinInt64
	data := v.data[min(first*c.width, len(v.data)):]
	switch number := c.IsNumber() || c.Unit != 0; {
	case number && c.physical == format.Int64:
		low, high = copyInt64s(into, data)
	case number && c.physical == format.Int32:
		for i := range into {
			n := int64(int32(binary.LittleEndian.Uint32(data[4*i : 4*i+4])))
			into[i], low, high = n, min(low, n), max(high, n)
		}
	default:
		for i := range into {
			n := int64(rows.Odd)
			if c.physical == format.Float || c.physical == format.Double {
				if f, exact := c.float(data[c.width*i:]); exact && f == math.Trunc(f) {
					n = int64(f)
				}
			}
			into[i], low, high = n, min(low, n), max(high, n)
		}
	}
	if low >= 0 {
		return low, high
	}
	for i, n := range into {
		if n < 0 {
			into[i] = rows.Odd
		}
	}
	return rows.Odd, max(high, rows.Odd)
}

// copyInt64s fills into from data, and returns the least and the greatest value. Four at a time take half as long.
func copyInt64s(into []int64, data []byte) (low, high int64) {
	low, high = math.MaxInt64, math.MinInt64
	at := func(data []byte) int64 { return int64(binary.LittleEndian.Uint64(data)) }
	for ; len(into) > 4 && len(data) > 32; into, data = into[4:], data[32:] {
		a, b, c, d := at(data), at(data[8:]), at(data[16:]), at(data[24:])
		into[0], into[1], into[2], into[3] = a, b, c, d
		low, high = min(low, min(a, b), min(c, d)), max(high, max(a, b), max(c, d))
	}
	for i := range into {
		into[i] = at(data[8*i:])
		low, high = min(low, into[i]), max(high, into[i])
	}
	return low, high
}

// bounds returns the range that the footer gives for a chunk of plain integers.
func (c *Column) bounds(chunk *chunkMetaData) (low, high int64, known bool) {
	s := &chunk.Statistics
	if !c.isInteger() || c.meaning != asStored || len(s.MinValue) != c.width || len(s.MaxValue) != c.width {
		return 0, 0, false
	}
	return c.integer(s.MinValue), c.integer(s.MaxValue), true
}

func (c *Column) float(stored []byte) (f float64, exact bool) {
	if c.physical == format.Float {
		f = float64(math.Float32frombits(binary.LittleEndian.Uint32(stored)))
		return f, math.Abs(f) < exactInFloat
	}
	f = math.Float64frombits(binary.LittleEndian.Uint64(stored))
	return f, math.Abs(f) < exactInDouble
}

func (c *Column) integer(stored []byte) int64 {
	switch {
	case c.width == 8:
		return int64(binary.LittleEndian.Uint64(stored))
	case c.meaning == unsigned:
		return int64(binary.LittleEndian.Uint32(stored))
	}
	return int64(int32(binary.LittleEndian.Uint32(stored)))
}

// appendText spells a stored value. exact is false for a float so large that it may have been rounded.
func (c *Column) appendText(text, stored []byte) (_ []byte, exact bool) {
	const secondsPerDay, julianDayOf1970 = 86_400, 2_440_588
	switch {
	case c.physical == format.Boolean:
		return append(text, '0'+stored[0]), true
	case c.physical == format.Float || c.physical == format.Double:
		f, exact := c.float(stored)
		if math.IsNaN(f) { // how data frames leave a number out
			return text, true
		} else if !exact {
			return strconv.AppendFloat(text, f, 'e', -1, 64), false
		}
		return appendNumber(text, strconv.FormatFloat(cmp.Or(f, 0), 'f', -1, 8*c.width)), true // Or drops the sign of -0.
	case c.physical == format.Int96:
		day := int64(int32(binary.LittleEndian.Uint32(stored[8:]))) - julianDayOf1970
		return time.Unix(day*secondsPerDay, int64(binary.LittleEndian.Uint64(stored))).UTC().AppendFormat(text, time.RFC3339Nano), true
	case c.meaning == decimal:
		return appendNumber(text, c.decimal(stored)), true
	case c.meaning == identifier:
		return append(text, uuid.UUID(stored).String()...), true
	case !c.isInteger():
		return append(text, stored...), true
	}
	switch n := c.integer(stored); c.meaning {
	case unsigned:
		return strconv.AppendUint(text, uint64(n), 10), true
	case date:
		return time.Unix(n*secondsPerDay, 0).UTC().AppendFormat(text, "2006-01-02T15:04:05"), true
	case timeOfDay:
		return time.Unix(0, n*int64(c.Duration)).UTC().AppendFormat(text, "15:04:05.999999999"), true
	case instant, localTime:
		perSecond := int64(time.Second / c.Unit)
		text = time.Unix(n/perSecond, n%perSecond*int64(c.Unit)).UTC().AppendFormat(text, time.RFC3339Nano)
		if c.meaning == localTime {
			text = text[:len(text)-len("Z")]
		}
		return text, true
	default:
		return strconv.AppendInt(text, n, 10), true
	}
}

func (c *Column) decimal(stored []byte) string {
	n := new(big.Int)
	if c.isInteger() {
		n.SetInt64(c.integer(stored))
	} else if n.SetBytes(stored); len(stored) > 0 && stored[0] >= 0x80 { // two's complement, high byte first
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
	}
	sign, digits := "", n.String()
	if n.Sign() < 0 {
		sign, digits = "-", digits[1:]
	}
	digits = strings.Repeat("0", max(0, c.scale+1-len(digits))) + digits
	point := len(digits) - c.scale
	return sign + strings.TrimSuffix(digits[:point]+"."+strings.TrimRight(digits[point:], "0"), ".")
}

// appendNumber writes 1.125 as 1.1250, which no one takes for a thousand and more.
func appendNumber(text []byte, number string) []byte {
	text = append(text, number...)
	if len(number) > 4 && number[len(number)-4] == '.' {
		text = append(text, '0')
	}
	return text
}

// Respell returns a function that turns what [Cursor.AppendText] gives, which is made to be read as a
// number, into the value's usual text. It returns nil if the two are the same.
func (c *Column) Respell() func(text []byte) []byte {
	switch {
	case c.physical == format.Boolean:
		return func(text []byte) []byte { return strconv.AppendBool(nil, text[0] == '1') }
	case c.physical == format.Float || c.physical == format.Double || c.meaning == decimal:
		return func(text []byte) []byte {
			if n := len(text); n > 5 && text[n-5] == '.' && text[n-1] == '0' && !bytes.ContainsRune(text, 'e') {
				return text[:n-1]
			}
			return text
		}
	}
	return nil
}
