package cell

// Number is the value of a cell that holds a [Decimal], or is empty. It is small enough to stay in registers.
type Number struct {
	Digits   int64
	Exponent int32
	Present  bool
}

// Number returns d as a cell's value.
func (d Decimal) Number() Number { return Number{d.Digits, d.Exponent, true} }

// Decimal returns the number, or 0 for an empty cell.
func (n Number) Decimal() Decimal { return Decimal{n.Digits, n.Exponent} }
