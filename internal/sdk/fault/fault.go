// Package fault carries an error's plain sentence from a DoFn to the launcher. On the way, the SDK and
// the runner turn the error into text, wrap it in their own, and may escape it.
package fault

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
)

var mark = regexp.MustCompile(`\[jobstages-fault ([0-9a-f]+)\]`)

// Mark returns err with a copy of its text that [Find] recognises. It returns nil for nil.
func Mark(err error) error {
	if err == nil || mark.MatchString(err.Error()) {
		return err
	}
	return fmt.Errorf("%w [jobstages-fault %x]", err, err.Error())
}

// Find returns the first error that was marked within err's text, or else err itself.
func Find(err error) error {
	if err == nil {
		return nil
	}
	if m := mark.FindStringSubmatch(err.Error()); m != nil {
		if text, decodeErr := hex.DecodeString(m[1]); decodeErr == nil {
			return errors.New(string(text))
		}
	}
	return err
}

// ErrConfig matches every error that is the fault of the settings.
var ErrConfig = errors.New("the settings are wrong")

type configError struct{ error }

func (configError) Is(target error) bool { return target == ErrConfig }

// Config makes err match [ErrConfig]. It returns nil for nil.
func Config(err error) error {
	if err == nil {
		return nil
	}
	return configError{err}
}
