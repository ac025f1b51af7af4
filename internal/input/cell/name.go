package cell

import "unicode"

// Name reduces a column's or an event type's name to its letters and digits, in lower case, so that
// "Job ID", "job_id" and "jobId" compare equal.
func Name(name string) string {
	return string(AppendName(nil, name))
}

// AppendName appends [Name] of name to dst.
func AppendName(dst []byte, name string) []byte {
	for _, r := range name {
		switch {
		case r == 'µ' || r == 'μ':
			dst = append(dst, 'u')
		case r > unicode.MaxASCII && unicode.IsLetter(r):
			dst = append(dst, '?')
		case r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)):
			dst = append(dst, byte(unicode.ToLower(r)))
		}
	}
	return dst
}
