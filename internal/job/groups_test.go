package job

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestGroupsKeepTheirValuesAndTheirOrder(t *testing.T) {
	texts := []string{"", "\x00", "\x01", "\x01\x01", "\x02", "a", "a\x00", "a\x00b", "a\x01\x02", "ab", strings.Repeat("z", 200), "é"}
	groups := Groups{}
	var want [][]string
	for _, a := range texts {
		for _, b := range texts {
			want = append(want, []string{a, b})
			if group := groups.Add([][]byte{[]byte(a), []byte(b)}); group <= 0 {
				t.Errorf("the group of %q and %q is %d", a, b, group)
			}
		}
	}
	var got [][]string
	for _, group := range slices.SortedFunc(maps.Keys(groups), func(a, b int64) int { return strings.Compare(groups[a], groups[b]) }) {
		got = append(got, groups.Values(group))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
