//go:build !purego

package delimited

import (
	"golang.org/x/sys/cpu"
)

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT && cpu.X86.HasPCLMULQDQ

func (c *cutter) cutFastest(data []byte, most int) int {
	if hasAVX2 {
		return cutAVX2(c, data, most)
	}
	return c.cutByWords(data, most)
}

// cutAVX2 does what [cutter.cutByWords] does.
//
//go:noescape
func cutAVX2(c *cutter, data []byte, most int) int
