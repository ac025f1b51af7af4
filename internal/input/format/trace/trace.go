// Package trace has the names by which package input still lists the formats of package csv.
package trace

import "example.com/jobstages/internal/input/format/csv"

// Package csv opens these.
var Published, Exported = csv.Evident, csv.Format
