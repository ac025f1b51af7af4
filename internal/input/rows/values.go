package rows

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
	"example.com/jobstages/internal/input/columns"
)

// Value is a row's cell in a column that was asked for. It has a Text or a Number, by the column's kind.
type Value struct {
	Text    []byte
	Number  cell.Decimal
	Present bool
}

// addValues reads the values of a row that is to be delivered. It adds all of them, or none.
func (b *Builder) addValues(t datatypes.EventType, cells [][]byte) error {
	l, before := b.Layout, len(b.values)
	for i := range l.Values {
		c := &l.Flags.Columns[i]
		b.values = append(b.values, Value{})
		if !c.Of.Has(t) {
			continue
		}
		text := l.Values[i].Of(cells)
		err := b.readValue(&b.values[before+i], c.Kind, text)
		if err != nil && (!c.Optional || (l.Trace && !l.Custom)) {
			b.values = b.values[:before]
			return cell.Explain(strings.ReplaceAll(c.Name, "_", " "), string(trim(text)), err)
		}
	}
	return nil
}

func (b *Builder) readValue(v *Value, kind columns.Kind, text []byte) (err error) {
	text = trim(text)
	// The traces hold only hashes as text, so there NA is an exporter's word for an empty cell. In another
	// log it could be someone's name.
	if cell.Absent(text) && (len(text) == 0 || kind != columns.Text || !b.Layout.Custom) {
		return nil
	}
	var n cell.Decimal
	switch kind {
	case columns.Text:
		if !utf8.Valid(text) {
			text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
		}
		start := len(b.texts)
		b.texts = append(b.texts, text...)
		v.Text = slices.Clip(b.texts[start:])
	case columns.Integer:
		n.Digits, err = cell.Signed(text)
	case columns.Number:
		n, err = cell.ParseDecimal(text)
	case columns.Boolean:
		var set bool
		set, err = cell.Flag(text)
		n.Digits = oneIf(set)
	}
	if err == nil {
		v.Number, v.Present = n, true
	}
	return err
}
