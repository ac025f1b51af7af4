package watch

import (
	"maps"
	"reflect"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/wire"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[ledger](), encodeLedger, decodeLedger)
	beam.RegisterCoder(reflect.TypeFor[Update](), encodeUpdate, decodeUpdate)
}

// Progress is what the source has done since the stream began.
type Progress struct {
	// Serial counts the updates, which may overtake each other.
	Serial int64         `json:"serial"`
	Tasks  TableProgress `json:"task_events"`
	Jobs   TableProgress `json:"job_events"`
	// Late counts the SUBMITs and ending events that were left out as too late.
	Late    int64 `json:"late_rows"`
	Rejects int64 `json:"bad_rows"`
	// Backlog counts the files that are settling or waiting for their turn.
	Backlog int `json:"backlog_files"`
	// Stuck names the files that cannot be read as they are.
	Stuck []string `json:"stuck_files"`
	// Waiting says why the watermark stands still, if a table lags or both are idle.
	Waiting string `json:"waiting"`
}

// TableProgress is the part of [Progress] that is about one table.
type TableProgress struct {
	Files int64 `json:"files"`
	Rows  int64 `json:"rows"`
	// Latest is the latest time read, leaving out the time that means "after the trace".
	Latest datatypes.Micros `json:"latest_us"`
}

// Watermark follows the slower table.
func (p *Progress) Watermark() datatypes.Micros { return min(p.Tasks.Latest, p.Jobs.Latest) }

func (p *Progress) of(table input.Table) *TableProgress {
	if table == input.Jobs {
		return &p.Jobs
	}
	return &p.Tasks
}

// Update is the source's word to the operator.
type Update struct {
	Progress Progress `json:"progress"`
	Warnings []string `json:"warnings,omitempty"`
	// BadRows holds the reports of the files that had any.
	BadRows []BadRows `json:"bad_rows,omitempty"`
}

// BadRows lists the bad rows of one file.
type BadRows struct {
	File string         `json:"file"`
	Rows []input.Reject `json:"rows"`
}

// ledger is all that the source remembers.
type ledger struct {
	Run      string   `json:"run"`
	Progress Progress `json:"progress"`
	// Files holds the files of the last listing, so it does not outgrow the folders. See fileKey.
	Files map[string]entry `json:"files"`
	// Year is that of the trace, which YearFile was the first to show.
	Year     datatypes.Year `json:"year"`
	YearFile string         `json:"year_file"`

	// Arrived is when each table last had a new file, or read one.
	Arrived    [2]time.Time `json:"arrived"`
	NextList   time.Time    `json:"next_list"`
	NextUpdate time.Time    `json:"next_update"`
	// ListTrouble is the last failure to list, which is reported only once.
	ListTrouble string `json:"list_trouble"`
}

type fileState string

const (
	settling   fileState = "settling"
	ready      fileState = "ready"
	done       fileState = "done"
	cutShort   fileState = "cut short"  // tried again when it changes
	unreadable fileState = "unreadable" // tried again after a while
)

// entry is one version of a file.
type entry struct {
	Table    input.Table `json:"table"`
	Name     string      `json:"name,omitempty"` // dropped when done
	Size     int64       `json:"size"`
	Modified int64       `json:"modified_ns"`
	State    fileState   `json:"state"`
	// Since is when this version was first listed, or last found unreadable.
	Since time.Time `json:"since,omitzero"`
}

func (l ledger) clone() ledger {
	files := make(map[string]entry, len(l.Files))
	maps.Copy(files, l.Files)
	l.Files = files
	return l
}

var (
	ledgerFormat = wire.Format{Name: "list of files read", Version: 1}
	updateFormat = wire.Format{Name: "progress of the source", Version: 1}
)

func encodeLedger(l ledger) ([]byte, error) { return wire.EncodeJSON(ledgerFormat, l) }

func decodeLedger(data []byte) (ledger, error) { return wire.DecodeJSON[ledger](ledgerFormat, data) }

func encodeUpdate(u Update) ([]byte, error) { return wire.EncodeJSON(updateFormat, u) }

func decodeUpdate(data []byte) (Update, error) { return wire.DecodeJSON[Update](updateFormat, data) }
