package fault

import (
	"fmt"
	"regexp"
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

// directive matches a setting in braces, or one of fmt's verbs without an argument index or a star.
var directive = regexp.MustCompile(`\{[a-z][a-z_]*\}|%[-+# 0-9.]*[a-zA-Z%]`)

// Messagef is like fmt.Sprintf. In format, and only there, a flag's name in braces stands for a setting:
// "{gap} is too short". An argument that is a [Setting], a [Message] or an error keeps its settings.
func Messagef(format string, args ...any) Message {
	var parts []Message
	done := 0
	for _, at := range directive.FindAllStringIndex(format, -1) {
		parts = append(parts, plain(format[done:at[0]]))
		done = at[1]
		switch verb := format[at[0]:at[1]]; {
		case verb[0] == '{':
			parts = append(parts, formatArg("%v", Setting(verb[1:len(verb)-1])))
		case verb == "%%":
			parts = append(parts, plain("%"))
		case len(args) == 0:
			parts = append(parts, plain(verb))
		default:
			parts = append(parts, formatArg(verb, args[0]))
			args = args[1:]
		}
	}
	return join(append(parts, plain(format[done:]))...)
}

func formatArg(verb string, arg any) Message {
	if verb == "%s" || verb == "%v" || verb == "%w" {
		switch arg := arg.(type) {
		case Setting:
			return Message{ForLibrary: arg.String(), ForCommand: arg.Flag()}
		case Message:
			return arg
		case error:
			return Of(arg).Message
		}
	}
	return plain(fmt.Sprintf(verb, arg))
}

func plain(text string) Message { return Message{ForLibrary: text, ForCommand: text} }

func join(parts ...Message) (m Message) {
	for _, part := range parts {
		m.ForLibrary += part.ForLibrary
		m.ForCommand += part.ForCommand
	}
	return m
}
