package fault

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
)

var mark = regexp.MustCompile(`\[jobstages-fault (config )?([0-9a-f]+)\]`)

// Mark returns err with a copy of its text that [Find] recognises. It returns nil for nil. It is only for
// a graph that we run ourselves, since in a caller's own pipeline nothing takes the mark off.
func Mark(err error) error {
	switch {
	case err == nil || mark.MatchString(err.Error()):
		return err
	case errors.Is(err, ErrConfig):
		return fmt.Errorf("%w [jobstages-fault config %x]", err, err.Error())
	}
	return fmt.Errorf("%w [jobstages-fault %x]", err, err.Error())
}

// Find returns the first error that was marked within err's text, or else err itself.
func Find(err error) error {
	if err == nil {
		return nil
	}
	m := mark.FindStringSubmatch(err.Error())
	if m == nil {
		return err
	}
	text, decodeErr := hex.DecodeString(m[2])
	switch {
	case decodeErr != nil:
		return err
	case m[1] != "":
		return Config(errors.New(string(text)))
	}
	return errors.New(string(text))
}
