package stages

import (
	"fmt"
	"slices"
	"strings"
)

// tableNames is in the order of the tables' bits.
var tableNames = []string{"results", "stages", "alerts"}

// ParseTables reads a list such as "results,alerts".
func ParseTables(list string) (Table, error) {
	var set Table
	for name := range strings.SplitSeq(list, ",") {
		bit := slices.Index(tableNames, strings.TrimSpace(name))
		if bit < 0 {
			return 0, fmt.Errorf("%q is none of %s", name, strings.Join(tableNames, ", "))
		}
		set |= 1 << bit
	}
	return set, nil
}

// Each returns the single tables of a set.
func (t Table) Each() (tables []Table) {
	for bit := range tableNames {
		if t&(1<<bit) != 0 {
			tables = append(tables, 1<<bit)
		}
	}
	return tables
}

// String returns what [ParseTables] reads.
func (t Table) String() string {
	var names []string
	for bit, name := range tableNames {
		if t&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}
