package kafka

import (
	"fmt"
	"slices"
	"sort"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/stream/source"
)

// deliver decodes the records of one partition, and hands their rows on.
func (f *feed) deliver(poll *source.Poll, decoder *input.Records, partitionName string, p *partition, records []*kgo.Record) error {
	if len(records) == 0 {
		return nil
	}
	table := f.table
	nameOf := func(r *kgo.Record) string { return fmt.Sprintf("%s offset %d", partitionName, r.Offset) }
	report := input.Report{Name: nameOf(records[0]), Table: table}
	if last := records[len(records)-1]; len(records) > 1 {
		report.Name = fmt.Sprintf("%s offsets %d to %d", partitionName, records[0].Offset, last.Offset)
	}
	delivery := poll.NewDelivery(table)
	progress := poll.State.Progress.Of(table)
	var r *kgo.Record
	var decoded input.Record
	delivery.Origin = func(row int) (string, int64, []byte) {
		line := decoded.Lines[sort.Search(len(decoded.Lines), func(i int) bool { return decoded.Lines[i].End > row })]
		return nameOf(r), line.Number, line.Text
	}
	bad := 0
	for _, r = range records {
		progress.Records++
		if len(r.Value) == 0 {
			progress.Empty++
			continue
		}
		var err error
		if decoded, err = decoder.Decode(r.Value); err != nil {
			return fault.Errorf("%s, %w", nameOf(r), err)
		}
		if decoded.Year != poll.State.Year { // That spares most records the making of a name.
			if err := poll.CheckYear(nameOf(r), decoded.Year); err != nil {
				return err
			}
		}
		if len(decoded.Rejects) > 0 {
			poll.Reject(nameOf(r), slices.Clone(decoded.Rejects))
			bad += len(decoded.Rejects)
		}
		delivery.Add(&decoded.Block)
		report.Add(decoded.Counts)
		report.Warnings = append(report.Warnings, decoded.Warnings...)
		report.Dated = report.Dated || decoded.Dated
	}
	if bad > 0 {
		poll.Warnf("%s: %d of its rows are bad, and are listed in %s", report.Name, bad, poll.Params.Spec.Rejects)
	}
	from, err := poll.Accept(delivery, report)
	// Rows with no time, or only an outlier, give the table's clock, which other partitions have moved.
	if from < poll.State.Clocks[table].Now {
		p.From = from
	}
	return err
}
