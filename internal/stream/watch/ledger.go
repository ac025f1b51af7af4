package watch

import (
	"encoding/json"
	"maps"
	"net/url"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/stream/source"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[ledger](), encodeLedger, decodeLedger)
}

// ledger is all that the source must remember. The files that wait are not in it: a listing finds them again.
type ledger struct {
	State source.State
	Read  [2]Receipts
}

var (
	ledgerFormat      = wire.Format{Name: "list of files read", Version: 2}
	firstLedgerFormat = wire.Format{Name: ledgerFormat.Name, Version: 1}
)

// encodeLedger writes the lengths of both tables' receipts, the receipts, and the state as JSON.
func encodeLedger(l ledger) ([]byte, error) {
	state, err := json.Marshal(l.State)
	tasks, jobs := l.Read[input.Tasks], l.Read[input.Jobs]
	return slices.Concat(ledgerFormat.Encode(int64(len(tasks)), int64(len(jobs))), tasks, jobs, state), err
}

func decodeLedger(record []byte) (l ledger, err error) {
	if len(record) > 0 && record[0] == firstLedgerFormat.Version {
		return decodeFirstLedger(record)
	}
	var sizes [2]int64
	rest, err := ledgerFormat.Decode(record, &sizes[input.Tasks], &sizes[input.Jobs])
	if err != nil {
		return l, err
	}
	for table, size := range sizes {
		if size < 0 || size > int64(len(rest)) || size%receiptBytes != 0 {
			return l, ledgerFormat.Damaged()
		}
		l.Read[table], rest = rest[:size:size], rest[size:]
	}
	if json.Unmarshal(rest, &l.State) != nil {
		return l, ledgerFormat.Damaged()
	}
	return l, nil
}

// decodeFirstLedger reads version 1, which had no clocks but the latest times, and listed every file under
// its table's digit and its escaped path.
func decodeFirstLedger(record []byte) (l ledger, err error) {
	old, err := wire.DecodeJSON[struct {
		source.State
		Files map[string]struct {
			Size     int64  `json:"size"`
			Modified int64  `json:"modified_ns"`
			State    string `json:"state"`
		} `json:"files"`
	}](firstLedgerFormat, record)
	if err != nil {
		return l, err
	}
	l.State = old.State
	for _, table := range tables {
		l.State.Clocks[table].Now = old.Progress.Of(table).Latest
	}
	for _, key := range slices.Sorted(maps.Keys(old.Files)) {
		path, err := url.PathUnescape(key)
		if err != nil || path == "" || path[0] != '0' && path[0] != '1' {
			return l, firstLedgerFormat.Damaged()
		}
		if f, table := old.Files[key], path[0]-'0'; f.State == "done" {
			l.Read[table] = l.Read[table].add(receipt{key: keyOf(path[1:], f.Size, f.Modified)})
		}
	}
	return l, nil
}
