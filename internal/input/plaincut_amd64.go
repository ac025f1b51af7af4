//go:build !purego

package input

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

func (p *cutPlan) cutFastest(data []byte, found []numbers) int {
	if hasAVX2 {
		return cutAVX2(p, data, found)
	}
	return p.cutByWords(data, found)
}

// cutAVX2 does what [cutPlan.cutByWords] does.
//
//go:noescape
func cutAVX2(p *cutPlan, data []byte, found []numbers) int
