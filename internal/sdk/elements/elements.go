// Package elements lets a DoFn range over a side input or a group.
package elements

import "iter"

// Of yields what one of Beam's iterators gives. It can be ranged over once.
func Of[E any](next func(*E) bool) iter.Seq[E] {
	return func(yield func(E) bool) {
		for {
			var element E
			if !next(&element) || !yield(element) {
				return
			}
		}
	}
}
