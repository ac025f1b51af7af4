package csv

import (
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/text"
)

// Standard is CSV that its first line shows to be a log of events: a header with just the titles that are
// needed, or a row that fits the positions that are given. It goes before the formats that search the first
// lines for their own, which a cell could imitate.
var Standard = format.Format{Name: "CSV", Open: openStandard}

func openStandard(head *format.Head) (*format.Table, error) {
	first, flags := head.Lines[0], head.Flags
	if first.IsComment() {
		return nil, nil
	}
	for _, d := range text.Delimiters[:text.CommonDelimiters] {
		titles := first.Titles(d)
		if flags.ByPosition() {
			if f, err := withWidth(head, d, len(titles)); err == nil && f.Fits(first) {
				return openByPosition(head)
			}
			continue
		}
		if head.HasSchema(titles) {
			return nil, nil
		}
		_, missing := head.Header(titles).Missing()
		for r := range spec.NumRoles {
			missing = missing || (flags.Maps(r) && flags.Position(r) == 0 && !slices.Contains(titles, flags.Mapped[r]))
		}
		if !missing && !first.IsObject() {
			return openAt(head, 0, titles, d)
		}
	}
	return nil, nil
}
