package spec

import "example.com/jobstages/internal/sdk/fault"

// Definition says from when the silence counts that ends a session. These are the three of Zakay and Feitelson.
type Definition string

// The definitions, as users spell them.
const (
	Arrival   Definition = "arrival" // the submission before
	LastEnd   Definition = "last"    // the end of the job before
	LatestEnd Definition = "max"     // the latest end among the session's jobs
)

// Check refuses any other.
func (d Definition) Check() error {
	if d != Arrival && d != LastEnd && d != LatestEnd {
		return fault.Configf("{definition} %q is not one of arrival, last and max", d)
	}
	return nil
}
