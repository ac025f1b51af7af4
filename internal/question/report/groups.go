package report

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/question/report/digest"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/words"
)

// Readers can tell about a dozen colours apart, which the priorities of 2011 just fit. Users have long
// names, so fewer of them fit in a key.
const mostGroups, mostUsers = 12, 8

// group is the jobs that the charts draw in one colour.
type group struct {
	// name is for the charts' data, and label for the page.
	name, label string
	// rest marks "other" and "unknown", which are no value of the input. Only "other" is joined from several values.
	rest, joined bool
	*digest.Counts
}

// key names what the jobs are grouped by.
func (r report) key() string {
	if r.sum.Params.By == digest.ByColumns {
		return words.Name(strings.Join(r.Query.By, ", "))
	}
	return r.sum.Params.By
}

// groupValues returns a group's value in each of the query's columns, or nil if it has none.
func (r report) groupValues(key string) []string {
	if r.sum.Params.By != digest.ByColumns {
		return nil
	}
	group, _ := strconv.ParseInt(key, 10, 64)
	return r.Stats.Groups.Values(group)
}

// groupName returns what a key of the digest's groups stands for, or "" for jobs that lack the value.
func (r report) groupName(key string) string { return r.nameWithout("", key) }

// groupLabel is the name with no more of an input's path than tells it from the others.
func (r report) groupLabel(key string) string { return r.nameWithout(r.folder, key) }

// sharedFolder returns the longest start of all paths that ends in a slash, and is not all of any.
func sharedFolder(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	folder := paths[0]
	for folder != "" && slices.ContainsFunc(paths, func(p string) bool { return p == folder || !strings.HasPrefix(p, folder) }) {
		folder, _ = path.Split(strings.TrimSuffix(folder, "/"))
	}
	return folder
}

func (r report) nameWithout(folder, key string) string {
	if r.sum.Params.By == digest.ByColumns {
		values := slices.Clone(r.groupValues(key))
		if strings.Join(values, "") == "" {
			return ""
		}
		for i, value := range values {
			if r.Query.By[i] == spec.InputColumn {
				value = strings.TrimPrefix(value, folder)
			}
			values[i] = words.Name(value)
		}
		return strings.Join(values, ", ")
	}
	if r.sum.Params.By == digest.ByOutcome && !r.Stats.HasJobTable {
		return ""
	}
	return key
}

// groups returns the groups to draw: those with the largest shares, then all others as one, then the jobs that
// lack the value. It returns none if the jobs are not grouped, or no job has the value.
func (r report) groups() []group {
	var named []group
	unknown := restGroup("unknown " + r.key())
	for key, counts := range r.sum.Groups {
		if name := r.groupName(key); name == "" {
			unknown.Add(counts)
		} else {
			named = append(named, group{name: name, label: r.groupLabel(key), Counts: counts})
		}
	}
	if len(named) == 0 {
		return nil
	}
	slices.SortFunc(named, func(a, b group) int {
		return cmp.Or(cmp.Compare(r.largestShare(b), r.largestShare(a)), cmp.Compare(b.Submits, a.Submits), strings.Compare(a.name, b.name))
	})
	most := mostGroups
	if r.key() == digest.ByUser {
		most = mostUsers
	}
	var rest []group
	if len(named) > most {
		other := restGroup(fmt.Sprintf("other (%s)", words.Count(int64(len(named)-most+1), r.valueNoun())))
		other.joined = true
		for _, g := range named[most-1:] {
			other.Add(g.Counts)
		}
		named = named[:most-1]
		rest = append(rest, other)
	}
	if unknown.Jobs > 0 {
		rest = append(rest, unknown)
	}
	if r.key() != digest.ByUser {
		slices.SortFunc(named, byValue)
	}
	return slices.Concat(named, rest)
}

func restGroup(name string) group {
	return group{name: name, label: name, rest: true, Counts: &digest.Counts{}}
}

// largestShare ranks a group. Those with the most jobs are seldom those with the most SUBMITs or later
// stages, and a reader may be after any of the three.
func (r report) largestShare(g group) float64 {
	share := func(part, whole int64) float64 { return float64(part) / float64(max(1, whole)) }
	return max(share(g.Jobs, r.sum.Jobs), share(g.Submits, r.sum.Submits), share(g.LaterStages(), r.sum.LaterStages()))
}

func (r report) valueNoun() string {
	if r.key() == digest.ByUser {
		return "user"
	}
	return "value"
}

// byValue orders numbers by their size, and words by their letters.
func byValue(a, b group) int {
	m, _ := strconv.ParseInt(a.name, 10, 64)
	n, _ := strconv.ParseInt(b.name, 10, 64)
	return cmp.Or(cmp.Compare(m, n), strings.Compare(a.name, b.name))
}

// groupTable is the colour key, with the figures of each group.
type groupTable struct {
	Heads []string
	Rows  []groupRow
}

type groupRow struct {
	Name  string
	Cells []string
}

func (r report) groupTable() groupTable {
	var t groupTable
	t.Rows = make([]groupRow, len(r.series))
	column := func(head string, cell func(g group) string) {
		t.Heads = append(t.Heads, words.Capital(head))
		for i, g := range r.series {
			t.Rows[i] = groupRow{g.label, append(t.Rows[i].Cells, cell(g))}
		}
	}
	column(r.terms.Job+"s", func(g group) string {
		if g.joined && r.sum.Jobs > r.sum.Whole.Jobs {
			return words.Count(g.Jobs, "pair")
		}
		return words.Number(g.Jobs)
	})
	column(r.terms.Submit+"s", func(g group) string { return words.Number(g.Submits) })
	column("share of "+r.terms.Submit+"s", func(g group) string { return words.Share(g.Submits, r.sum.Submits) })
	column(r.terms.Stage+"s", func(g group) string { return words.Number(g.Stages) })
	column("later "+r.terms.Stage+"s", func(g group) string { return words.Number(g.LaterStages()) })
	if r.hasResubmissions() {
		column("with new "+r.terms.Task+"s", func(g group) string { return words.Number(g.LaterWithNewTasks) })
		column("resubmissions", func(g group) string { return words.Share(g.Resubmits, g.Submits) })
	}
	if r.hasWaits() {
		column("mean wait", func(g group) string { return meanWait(g.WaitMillis.Total(), g.Started.Total()) })
	}
	if r.hasEndings() {
		column("failed", func(g group) string { return failedShare(g.Failed.Total(), g.Ended.Total()) })
	}
	return t
}

func meanWait(millis, started int64) string {
	if started == 0 {
		return "unknown"
	}
	return words.Duration(datatypes.Micros(math.Round(float64(millis)/float64(started)/1e3)) * 1e6)
}

func failedShare(failed, ended int64) string {
	if ended == 0 {
		return "unknown"
	}
	return words.Share(failed, ended)
}
