package input

import (
	"cmp"
	"slices"

	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/sdk/fault"
)

// JoinShares sorts reports by table and name, and makes one of those that are of the shares of one file.
func JoinShares(reports []Report) (joined []Report, err error) {
	slices.SortFunc(reports, func(a, b Report) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Path, b.Path), cmp.Compare(b.Rows, a.Rows))
	})
	for _, r := range reports {
		last := len(joined) - 1
		if last < 0 || joined[last].Table != r.Table || joined[last].Path != r.Path {
			joined = append(joined, r)
		} else if err := joined[last].addShare(r); err != nil {
			return nil, fault.At(r.Name, 0, err)
		}
	}
	return joined, nil
}

func (r *Report) addShare(o Report) error {
	r.Year, r.Form = cmp.Or(r.Year, o.Year), cmp.Or(r.Form, o.Form)
	if o.Timed {
		r.Dated = o.Dated && (r.Dated || !r.Timed)
	}
	r.Rejects = append(r.Rejects, o.Rejects...)
	slices.SortFunc(r.Rejects, func(a, b PackedRejects) int { return cmp.Compare(a.FirstLine, b.FirstLine) })
	r.UnseenTypes = slices.DeleteFunc(r.UnseenTypes, func(value string) bool { return !slices.Contains(o.UnseenTypes, value) })
	for job, name := range o.Names {
		if err := r.AddName(job, name); err != nil {
			return err
		}
	}
	return r.add(&rows.Findings{Counts: o.Counts, Marks: o.Marks, Warnings: o.Warnings, PassedOver: o.PassedOver})
}
