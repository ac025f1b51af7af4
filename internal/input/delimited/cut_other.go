//go:build !amd64 || purego

package delimited

func (c *cutter) cutFastest(data []byte, most int) int { return c.cutByWords(data, most) }
