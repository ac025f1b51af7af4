package datatypes

// Message is a sentence for a person, in two wordings that differ only in how they name a setting.
type Message struct {
	// ForLibrary has Go fields, such as `TraceYear`, where ForCommand has flags, such as --trace_year.
	ForLibrary, ForCommand string
}

// String gives the library's wording.
func (m Message) String() string { return m.ForLibrary }

// AsFlags gives the command's wording.
func (m Message) AsFlags() string { return m.ForCommand }
