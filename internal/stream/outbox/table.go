package outbox

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
)

// row is a row of any table.
type row struct {
	// job is the job's name, or its number in decimal.
	job string
	by  []string
	// span is the stage. A result has only its Count.
	span datatypes.Span
	// rule is that of an alert, if the table names it.
	rule string
	// stage is its number within the job, which only [Folder.Collect] knows.
	stage int64
}

// key tells the rows of one job, group and rule from all others in a folder.
func (r row) key() string {
	if len(r.by) == 0 && r.rule == "" {
		return r.job
	}
	return fmt.Sprintf("%q%q%s", r.job, r.by, r.rule)
}

// folderTable is one table of a folder: how its files are named, written and read.
type folderTable struct {
	folder   Folder
	settings folderSettings
	table    spec.Emit
}

// tableFile matches the name of a table's file, in any folder.
var tableFile = regexp.MustCompile(`^(results|stages|alerts)-(\d+)\.(txt|csv|jsonl)$`)

func isTableFile(file string) bool { return path.Ext(file) == ".txt" || numberOf(file) > 0 }

func (t folderTable) extension() string {
	if t.settings.format() == spec.Tuple {
		return ".txt"
	}
	return "." + string(t.settings.format())
}

func (t folderTable) path(number int64) string {
	return t.folder.path(fmt.Sprintf("%v-%010d%s", t.table, number, t.extension()))
}

// numberOf returns 0 for a file that has no number.
func numberOf(file string) (number int64) {
	if m := tableFile.FindStringSubmatch(path.Base(file)); m != nil {
		number, _ = strconv.ParseInt(m[2], 10, 64) // Too many digits give the highest number.
	}
	return number
}

// list returns the table's files in order. Among tuples that is every .txt file, as scripts take them all.
func (t folderTable) list(ctx context.Context) ([]string, error) {
	files, err := store.Entries(ctx, string(t.folder), "")
	return slices.DeleteFunc(files, func(file string) bool {
		numbered := numberOf(file) > 0 && strings.HasPrefix(path.Base(file), t.table.String())
		return path.Ext(file) != t.extension() || !numbered && t.extension() != ".txt"
	}), err
}

// compare orders rows as the batch commands do.
func (t folderTable) compare(a, b row) int {
	byJob := strings.Compare(a.job, b.job)
	if !t.settings.Named {
		byJob = cmp.Compare(a.number(), b.number())
	}
	return cmp.Or(byJob, slices.Compare(a.by, b.by), cmp.Compare(a.span.First, b.span.First), cmp.Compare(t.placeOf(a.rule), t.placeOf(b.rule)))
}

func (t folderTable) placeOf(rule string) int { return slices.Index(t.settings.AlertRules, rule) }

func (t folderTable) hasRule() bool {
	return t.table == spec.EmitAlerts && t.settings.AlertRules != nil
}

func (r row) number() int64 {
	number, _ := strconv.ParseInt(r.job, 10, 64) // parse has checked it.
	return number
}

// columns returns those of the table's files.
func (t folderTable) columns() []table.Column {
	job, span := table.Ints("job_id"), table.Ints("start_us", "end_us", "submits")
	if t.settings.Named {
		job = table.Texts("job_id")
	}
	if t.table == spec.EmitResults {
		span = table.Ints("submits")
	} else if t.hasRule() {
		span = append(span, table.Texts("rule")...)
	}
	return slices.Concat(job, table.Texts(t.settings.By...), span)
}

// write fills each column by its name. The Spec keeps those of --by apart from the others, and a time's is known by its kind.
func (t folderTable) write(to io.Writer, format spec.Format, columns []table.Column, rows []row) error {
	w := table.NewWriter(to, format, columns...)
	for _, r := range rows {
		for _, c := range columns {
			switch by := slices.Index(t.settings.By, c.Name); {
			case by >= 0 && c.Kind == table.Text:
				w.Text(r.by[by])
			case c.Name == "table":
				w.Text(t.table.String())
			case c.Name == "job_id" && t.settings.Named:
				w.Text(r.job)
			case c.Name == "job_id":
				w.Int(r.number())
			case c.Name == "stage":
				w.Int(r.stage)
			case strings.HasPrefix(c.Name, "start"):
				w.Int(int64(r.span.First))
			case strings.HasPrefix(c.Name, "end"):
				w.Int(int64(r.span.Last))
			case c.Name == "rule":
				w.Text(r.rule)
			default:
				w.Int(r.span.Count)
			}
		}
	}
	return w.Close()
}
