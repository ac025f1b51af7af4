package digest

import (
	"cmp"
	"slices"
)

// Histogram holds the bins that are not empty, in order. A map would take ten times the memory for one bin.
type Histogram []Bin

// Bin is a count N at a place At.
type Bin struct{ At, N int64 }

func (h Histogram) find(at int64) (int, bool) {
	return slices.BinarySearchFunc(h, at, func(b Bin, at int64) int { return cmp.Compare(b.At, at) })
}

// Count returns the count at a place.
func (h Histogram) Count(at int64) int64 {
	if i, found := h.find(at); found {
		return h[i].N
	}
	return 0
}

func (h *Histogram) add(at, n int64) {
	if i, found := h.find(at); found {
		(*h)[i].N += n
	} else if n != 0 {
		*h = slices.Insert(*h, i, Bin{at, n})
	}
}

func (h *Histogram) addAll(o Histogram) {
	for _, b := range o {
		h.add(b.At, b.N)
	}
}

// at returns the counts in bins of a width that their own divides.
func (h Histogram) at(width int64) (wide Histogram) {
	for _, b := range h {
		wide.add(RoundDown(b.At, width), b.N)
	}
	return wide
}

// Total adds up the counts.
func (h Histogram) Total() (n int64) {
	for _, b := range h {
		n += b.N
	}
	return n
}
