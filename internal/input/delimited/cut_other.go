//go:build !amd64 || purego

package delimited

import (
	"example.com/jobstages/internal/input/rows"
)

func (c *cutter) cutFastest(data []byte, found []rows.Numbers) int { return c.cutByWords(data, found) }
