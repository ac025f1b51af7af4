package publish

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/testenv"
)

func TestJobsSortByNameAndThenByTheirGroupsValues(t *testing.T) {
	// Each reader knows one name and one group.
	var all Stats
	var parts []Stats
	var keys []job.Key
	for i, name := range []string{"b", "a b", "B", "a"} {
		f := file(name, spec.Tasks, 1, 0, 0)
		f.Named, f.Names = true, map[datatypes.JobID]string{datatypes.JobID(i): name}
		part := Stats{Files: []input.Report{f}, Groups: job.Groups{}}
		group := part.Groups.Add([][]byte{[]byte(name), []byte("z")})
		keys = append(keys, job.Key{ID: datatypes.JobID(i)}, job.Key{ID: 3, Group: group})
		parts = append(parts, part)
		all.Add(part)
	}
	testenv.Must(t, all.complete(spec.Spec{}))
	SortByJob(&all, keys, func(k job.Key) job.Key { return k })
	var got []string
	for _, k := range keys {
		got = append(got, fmt.Sprint(all.Name(k.ID), all.Groups.Values(k.Group)))
	}
	if diff := cmp.Diff([]string{"B[]", "a[]", "a[B z]", "a[a z]", "a[a b z]", "a[b z]", "a b[]", "b[]"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if first := parts[0]; len(first.Groups) != 1 || len(first.Files[0].Names) != 1 {
		t.Errorf("an element was changed: %v, %v", first.Groups, first.Files[0].Names)
	}
}
