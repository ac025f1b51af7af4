package spec

import (
	"fmt"
	"slices"
	"strings"
)

// Emit is one of the tables that a stream writes, or a set of them. Savepoints hold its values.
type Emit uint8

// The tables of a stream.
const (
	EmitResults Emit = 1 << iota
	EmitStages
	EmitAlerts
)

// emitNames is in the order of the tables' bits.
var emitNames = []string{"results", "stages", "alerts"}

// ParseEmit reads a list such as "results,alerts".
func ParseEmit(list string) (Emit, error) {
	var set Emit
	for name := range strings.SplitSeq(list, ",") {
		bit := slices.Index(emitNames, strings.TrimSpace(name))
		if bit < 0 {
			return 0, fmt.Errorf("%q is none of %s", name, strings.Join(emitNames, ", "))
		}
		set |= 1 << bit
	}
	return set, nil
}

// Each returns the single tables of a set.
func (e Emit) Each() (tables []Emit) {
	for bit := range emitNames {
		if e&(1<<bit) != 0 {
			tables = append(tables, 1<<bit)
		}
	}
	return tables
}

// String returns what [ParseEmit] reads.
func (e Emit) String() string {
	var names []string
	for bit, name := range emitNames {
		if e&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}
