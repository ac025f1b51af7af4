package fault

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/jobstages/datatypes"
)

// Setting names one of a run's settings as its flag does, without the dashes: "trace_year".
type Setting string

// Flag returns the setting as the command's users know it: --trace_year.
func (s Setting) Flag() string { return "--" + string(s) }

// String returns the setting as the library's users know it: `TraceYear`.
func (s Setting) String() string {
	field := ""
	for word := range strings.SplitSeq(string(s), "_") {
		if word != "" {
			field += strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return "`" + field + "`"
}

// Message has both spellings of its settings from the start, so no text of the input can pass for a setting.
type Message = datatypes.Message

var inBraces = regexp.MustCompile(`\{[a-z][a-z_]*\}`)

// Messagef is like fmt.Sprintf. In format, and only there, a flag's name in braces stands for a setting:
// "{gap} is too short". An argument that is a [Setting], a [Message] or an error keeps its settings.
func Messagef(format string, args ...any) Message {
	return Message{
		ForLibrary: sprintf(format, args, Setting.String, Message.String),
		ForCommand: sprintf(format, args, Setting.Flag, Message.AsFlags),
	}
}

func sprintf(format string, args []any, spell func(Setting) string, word func(Message) string) string {
	format = inBraces.ReplaceAllStringFunc(format, func(name string) string { return spell(Setting(strings.Trim(name, "{}"))) })
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case Setting:
			args[i] = spell(arg)
		case Message:
			args[i] = word(arg)
		case error:
			args[i] = word(Of(arg).Message)
		}
	}
	return fmt.Sprintf(strings.ReplaceAll(format, "%w", "%s"), args...)
}
