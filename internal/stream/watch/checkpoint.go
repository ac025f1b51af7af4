package watch

import (
	"encoding/json"
	"maps"
	"net/url"
	"reflect"
	"slices"

	"example.com/jobstages/internal/spec"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/stream/source"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[checkpoint](), encodeCheckpoint, decodeCheckpoint)
}

// checkpoint is all that the source must remember. The files that wait are not in it: a listing finds them again.
type checkpoint struct {
	State source.State
	Read  [2]Fingerprints
}

var (
	checkpointFormat      = wire.Format{Name: "list of files read", Version: 2}
	firstCheckpointFormat = wire.Format{Name: checkpointFormat.Name, Version: 1}
)

// encodeCheckpoint writes the lengths of both tables' fingerprints, the fingerprints, and the state as JSON.
func encodeCheckpoint(c checkpoint) ([]byte, error) {
	state, err := json.Marshal(c.State)
	tasks, jobs := c.Read[spec.Tasks], c.Read[spec.Jobs]
	return slices.Concat(checkpointFormat.Encode(int64(len(tasks)), int64(len(jobs))), tasks, jobs, state), err
}

func decodeCheckpoint(record []byte) (c checkpoint, err error) {
	if len(record) > 0 && record[0] == firstCheckpointFormat.Version {
		return decodeFirstCheckpoint(record)
	}
	var sizes [2]int64
	rest, err := checkpointFormat.Decode(record, &sizes[spec.Tasks], &sizes[spec.Jobs])
	if err != nil {
		return c, err
	}
	for table, size := range sizes {
		if size < 0 || size > int64(len(rest)) || size%fingerprintBytes != 0 {
			return c, checkpointFormat.Damaged()
		}
		c.Read[table], rest = rest[:size:size], rest[size:]
	}
	if json.Unmarshal(rest, &c.State) != nil {
		return c, checkpointFormat.Damaged()
	}
	return c, nil
}

// decodeFirstCheckpoint reads version 1, which had no clocks but the latest times, and listed every file under
// its table's digit and its escaped path.
func decodeFirstCheckpoint(record []byte) (c checkpoint, err error) {
	old, err := wire.DecodeJSON[struct {
		source.State
		Files map[string]struct {
			Size     int64  `json:"size"`
			Modified int64  `json:"modified_ns"`
			State    string `json:"state"`
		} `json:"files"`
	}](firstCheckpointFormat, record)
	if err != nil {
		return c, err
	}
	c.State = old.State
	for _, table := range tables {
		c.State.Clocks[table].Now = old.Progress.Of(table).Latest
	}
	for _, key := range slices.Sorted(maps.Keys(old.Files)) {
		path, err := url.PathUnescape(key)
		if err != nil || path == "" || path[0] != '0' && path[0] != '1' {
			return c, firstCheckpointFormat.Damaged()
		}
		if f, table := old.Files[key], path[0]-'0'; f.State == "done" {
			c.Read[table] = c.Read[table].add(fingerprint{key: keyOf(path[1:], f.Size, f.Modified)})
		}
	}
	return c, nil
}
