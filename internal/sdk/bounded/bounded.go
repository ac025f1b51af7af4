// Package bounded checks a caller's collection while the graph is built.
package bounded

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

// Of returns an error unless c is bounded and holds one of the types. The error's text follows a subject.
func Of(c beam.PCollection, types ...reflect.Type) error {
	switch {
	case !c.IsValid():
		return errors.New("is not valid")
	case !slices.Contains(types, c.Type().Type()):
		names := make([]string, len(types))
		for i, t := range types {
			names[i] = t.String()
		}
		return fmt.Errorf("holds %v, not %s", c.Type(), strings.Join(names, " or "))
	case strings.HasSuffix(c.String(), ":unbounded}"): // The SDK tells this in no other way.
		return errors.New("is unbounded")
	}
	return nil
}
