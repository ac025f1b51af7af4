package fault

import (
	"fmt"
	"regexp"
	"strings"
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

// Message is a sentence for a person. It keeps the settings that it names apart from its other text, so
// that the outermost layer can spell them, and no text of the input can pass for one.
type Message []Part

// Part is some text, or a setting.
type Part struct {
	Text    string  `json:",omitempty"`
	Setting Setting `json:",omitempty"`
}

// directive matches a setting in braces, or one of fmt's verbs without an argument index or a star.
var directive = regexp.MustCompile(`\{[a-z][a-z_]*\}|%[-+# 0-9.]*[a-zA-Z%]`)

// Messagef is like fmt.Sprintf. In format, and only there, a flag's name in braces stands for a setting:
// "{gap} is too short". An argument that is a [Setting], a [Message] or an error keeps its settings.
func Messagef(format string, args ...any) Message {
	var m Message
	done := 0
	for _, at := range directive.FindAllStringIndex(format, -1) {
		m = m.plus(Part{Text: format[done:at[0]]})
		done = at[1]
		switch verb := format[at[0]:at[1]]; {
		case verb[0] == '{':
			m = m.plus(Part{Setting: Setting(verb[1 : len(verb)-1])})
		case verb == "%%":
			m = m.plus(Part{Text: "%"})
		case len(args) == 0:
			m = m.plus(Part{Text: verb})
		default:
			m = m.plus(partsOf(verb, args[0])...)
			args = args[1:]
		}
	}
	return m.plus(Part{Text: format[done:]})
}

func partsOf(verb string, arg any) Message {
	if verb == "%s" || verb == "%v" || verb == "%w" {
		switch arg := arg.(type) {
		case Setting:
			return Message{{Setting: arg}}
		case Message:
			return arg
		case error:
			return Of(arg).Message
		}
	}
	return Message{{Text: fmt.Sprintf(verb, arg)}}
}

// plus appends parts. It joins neighbouring texts, so that messages that read alike are equal.
func (m Message) plus(parts ...Part) Message {
	for _, p := range parts {
		switch last := len(m) - 1; {
		case p == Part{}:
		case p.Setting == "" && last >= 0 && m[last].Setting == "":
			m[last].Text += p.Text
		default:
			m = append(m, p)
		}
	}
	return m
}

// String names the settings by their Go fields.
func (m Message) String() string { return m.spell(Setting.String) }

// AsFlags names the settings by their flags.
func (m Message) AsFlags() string { return m.spell(Setting.Flag) }

func (m Message) spell(name func(Setting) string) string {
	var b strings.Builder
	for _, p := range m {
		if p.Setting != "" {
			b.WriteString(name(p.Setting))
		}
		b.WriteString(p.Text)
	}
	return b.String()
}

// Settings lists the settings that m names, in order.
func (m Message) Settings() []Setting {
	var settings []Setting
	for _, p := range m {
		if p.Setting != "" {
			settings = append(settings, p.Setting)
		}
	}
	return settings
}
