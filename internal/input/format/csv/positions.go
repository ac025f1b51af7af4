package csv

import (
	"encoding/binary"

	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/delimited"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/text"
)

// ByPosition is delimited text with no header, whose columns the flags give by position.
var ByPosition = format.Format{Name: "CSV", Open: openByPosition, RecordKey: recordKey}

func recordKey(key, data []byte, flags *columns.Flags) ([]byte, bool) {
	if !flags.ByPosition() {
		return key, false
	}
	delimiter, width := delimited.RecordShape(data)
	return binary.AppendUvarint(append(key, delimiter), uint64(width)), true
}

func openByPosition(head *format.Head) (*format.Table, error) {
	if !head.Flags.ByPosition() {
		return nil, nil
	}
	if err := head.Flags.CheckPositions(); err != nil {
		return nil, err
	}
	return delimited.Headerless(head,
		func(delimiter byte, width int) (*delimited.File, error) { return withWidth(head, delimiter, width) },
		func(sample []text.Line) (*delimited.File, error) { return sniff(head, sample) })
}

func sniff(head *format.Head, sample []text.Line) (*delimited.File, error) {
	f, err := bestDelimiter(head, sample)
	if err != nil {
		return nil, err
	}
	if found := delimited.FindPublished(sample, f.Delimiter, head.Flags.Table); 2*found.Fits > len(sample) {
		f.SetPublished(found.Skip)
		f.MinWidth = 0 // A row of the trace with another width was cut or spoilt.
	}
	return f, nil
}

func withWidth(head *format.Head, delimiter byte, width int) (*delimited.File, error) {
	l, err := head.Layout(make([]string, width))
	if err != nil {
		return nil, err
	}
	f := delimited.New(l, delimiter)
	f.MinWidth = head.Flags.LastPosition()
	return f, nil
}

// bestDelimiter takes the one at which the most rows fit the positions.
func bestDelimiter(head *format.Head, sample []text.Line) (best *delimited.File, bestErr error) {
	bestScore := -1
	for i, d := range text.Delimiters {
		width, _ := text.CommonWidth(sample, d)
		for _, row := range sample {
			if n := len(row.Cells(d)); width < head.Flags.LastPosition() && n > width {
				width = n
			}
		}
		f, err := withWidth(head, d, width)
		score := 0
		if i < text.CommonDelimiters {
			score = min(width, format.SampleLines) // Where no row fits, the widest split gives the clearest message.
		}
		for _, row := range sample {
			if err == nil && f.Fits(row) {
				score += format.SampleLines + 1
			}
		}
		if score > bestScore {
			best, bestErr, bestScore = f, err, score
		}
	}
	return best, bestErr
}
