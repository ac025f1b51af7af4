package columns

// Column asks for the values of one of a table's columns.
type Column struct {
	// Name is that of a field of the traces' schema, as in [Published].
	Name string
	Kind Kind `json:",omitempty"`
	// Optional makes a value empty where a log lacks the column, or a log other than a trace has a cell that
	// is not of the Kind.
	Optional bool `json:",omitempty"`
	// Of limits the rows whose cell is read. The empty set means all that are delivered.
	Of Types `json:",omitempty"`
}

// Kind says how a cell is read.
type Kind int8

// A Boolean is read as the number 0 or 1.
const (
	Text Kind = iota
	Integer
	Number
	Boolean
)
