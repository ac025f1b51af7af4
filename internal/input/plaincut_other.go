//go:build !amd64 || purego

package input

func (p *cutPlan) cutFastest(data []byte, found []numbers) int { return p.cutByWords(data, found) }
