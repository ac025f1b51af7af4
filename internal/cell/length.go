package cell

import "bytes"

// ParseAmount is [ParseDecimal], but also reads a length of time, as its seconds.
func ParseAmount(text []byte) (Decimal, error) {
	d, err := ParseDecimal(text)
	if err != nil {
		if seconds, ok := parseLength(text); ok {
			return seconds, nil
		}
	}
	return d, err
}

// parseLength reads [D-]HH:MM:SS, where the seconds may have decimals. Slurm leaves out the hours of
// 05:30.250, but 05:30 alone could as well be hours and minutes.
func parseLength(text []byte) (seconds Decimal, ok bool) {
	const mostDigits, mostDecimals = 7, 6
	clock, decimals, hasDecimals := bytes.Cut(text, []byte("."))
	// The number that comes first may be of any size, and the others are below their unit's limit.
	units := [...]struct {
		before         byte
		seconds, limit uint64
	}{{':', 1, 60}, {':', 60, 60}, {'-', 3600, 24}, {0, secondsPerDay, 0}}
	var sum uint64
	for i, unit := range units {
		at := bytes.LastIndexByte(clock, unit.before)
		n, isNumber := BareDigits(clock[at+1:])
		digits := len(clock) - at - 1
		if !isNumber || digits > mostDigits || (at >= 0 && (n >= unit.limit || digits > 2)) {
			return Decimal{}, false
		}
		sum += n * unit.seconds
		if at < 0 {
			ok = i >= 2 || (i == 1 && hasDecimals)
			break
		}
		clock = clock[:at]
	}
	fraction, isFraction := BareDigits(decimals)
	if !ok || (hasDecimals && (!isFraction || len(decimals) > mostDecimals)) {
		return Decimal{}, false
	}
	for range decimals {
		sum *= 10
	}
	return NewDecimal(int64(sum+fraction), -int32(len(decimals))), true
}
