package kafka

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/source"
)

// decoder turns the records of one topic into rows.
type decoder struct {
	options input.Options
	records *input.Records
}

// deliver decodes the records of one partition, and hands their rows on.
func (d *decoder) deliver(ctx context.Context, poll *source.Poll, partitionName string, p *partition, records []*kgo.Record) error {
	if len(records) == 0 {
		return nil
	}
	table := d.options.Table
	nameOf := func(r *kgo.Record) string { return fmt.Sprintf("%s offset %d", partitionName, r.Offset) }
	report := input.Report{Name: nameOf(records[0]), Table: table}
	if last := records[len(records)-1]; len(records) > 1 {
		report.Name = fmt.Sprintf("%s offsets %d to %d", partitionName, records[0].Offset, last.Offset)
	}
	delivery := poll.NewDelivery(table)
	progress := poll.State.Progress.Of(table)
	bad := 0
	for _, r := range records {
		progress.Records++
		if len(r.Value) == 0 {
			progress.Empty++
			continue
		}
		decoded, err := d.records.Decode(r.Value)
		if err != nil {
			err = fault.Errorf("%s, %w", nameOf(r), err)
		}
		if err != nil || len(decoded.Rejects) > 0 && decoded.Rejects[0].Line == 1 {
			if tail := d.header(ctx, nameOf(r), r.Value); tail != nil {
				decoded, err = readAfterHeader(ctx, tail, r.Value, delivery.Add)
			}
		}
		if err != nil {
			return err
		}
		if decoded.Year != 0 && decoded.Year != poll.State.Year {
			if poll.State.Year != 0 {
				return input.MixedYears([]input.Report{{Name: poll.State.YearFile, Year: poll.State.Year}, {Name: nameOf(r), Year: decoded.Year}})
			}
			poll.State.Year, poll.State.YearFile = decoded.Year, nameOf(r)
		}
		if len(decoded.Rejects) > 0 {
			poll.Reject(nameOf(r), slices.Clone(decoded.Rejects))
			bad += len(decoded.Rejects)
		}
		delivery.Add(decoded.Batch)
		report.Add(decoded.Counts)
		report.Warnings = append(report.Warnings, decoded.Warnings...)
		report.Dated = report.Dated || decoded.Dated
	}
	if bad > 0 {
		poll.Warnf("%s: %d of its rows are bad, and are listed in %s", report.Name, bad, poll.Params.Rejects)
	}
	from, err := poll.Accept(delivery, report)
	// Rows with no time, or only an outlier, give the table's clock, which other partitions have moved.
	if from < poll.State.Clocks[table].Now {
		p.From = from
	}
	return err
}

// header returns a reader for a value that is a small file with a header, such as an export of sacct, or else nil.
func (d *decoder) header(ctx context.Context, name string, value []byte) *input.Tail {
	if !bytes.ContainsRune(bytes.TrimSpace(value), '\n') {
		return nil
	}
	file := store.File{Name: name, Input: d.options.Input}
	tail, _ := input.NewTail(ctx, file, d.options, append(slices.Clip(value), '\n')) // If it fails, the value's own error stands.
	if tail == nil || tail.Offset == 0 {
		return nil
	}
	return tail
}

// readAfterHeader gives the rows to sink, and so returns a record with none.
func readAfterHeader(ctx context.Context, tail *input.Tail, value []byte, sink func(input.Batch)) (input.Record, error) {
	_, report, err := tail.Read(ctx, value[tail.Offset:], tail.Line, true, sink)
	record := input.Record{Counts: report.Counts, Warnings: report.Warnings, Year: report.Year}
	record.Dated = report.Dated
	for rejects, unpackErr := range report.AllRejects() {
		record.Rejects = append(record.Rejects, rejects...)
		err = cmp.Or(err, unpackErr)
	}
	return record, err
}
