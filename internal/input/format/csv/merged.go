package csv

import "example.com/jobstages/internal/input/format"

// These take no file. [Evident] and [Format] have their place.
var Standard, WithHeader, ByPosition = merged, merged, merged

var merged = format.Format{Name: "CSV", Open: func(*format.Head) (*format.Table, error) { return nil, nil }}
