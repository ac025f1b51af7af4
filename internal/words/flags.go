package words

import (
	"regexp"
	"strings"
)

var (
	setting = regexp.MustCompile("`(?:[A-Z][a-z]+)+`")
	capital = regexp.MustCompile(`\B[A-Z]`)
)

// AsFlags words a message for the command's users. The layers below the command name a setting by its
// Go field in backquotes, as in `TraceYear`, which becomes --trace_year.
func AsFlags(message string) string {
	return setting.ReplaceAllStringFunc(message, func(field string) string {
		return "--" + strings.ToLower(capital.ReplaceAllString(strings.Trim(field, "`"), "_$0"))
	})
}
