//go:build !purego

package delimited

import (
	"golang.org/x/sys/cpu"

	"example.com/jobstages/internal/input/rows"
)

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT && cpu.X86.HasPCLMULQDQ

func (c *cutter) cutFastest(data []byte, found []rows.Numbers) int {
	if hasAVX2 {
		return cutAVX2(c, data, found)
	}
	return c.cutByWords(data, found)
}

// cutAVX2 does what [cutter.cutByWords] does.
//
//go:noescape
func cutAVX2(c *cutter, data []byte, found []rows.Numbers) int
