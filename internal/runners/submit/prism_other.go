//go:build !linux && !darwin

package submit

import "errors"

func bindToLoopback(int) error { return errors.ErrUnsupported }
