package runner

import (
	"regexp"
	"strings"

	"example.com/jobstages/internal/runners/snapshot"
)

// resumeLine returns the job's command with the savepoint in place of any earlier
// --restore_from, for a shell whose working directory is here.
func resumeLine(record snapshot.Record, savepoint, here string) string {
	if len(record.Command) == 0 {
		return ""
	}
	var words []string
	if record.Directory != "" && record.Directory != here {
		words = append(words, "cd", shellWord(record.Directory), "&&")
	}
	for i := 0; i < len(record.Command); i++ {
		switch name, _, joined := strings.Cut(record.Command[i], "="); {
		case name != "--restore_from" && name != "-restore_from":
			words = append(words, shellWord(record.Command[i]))
		case !joined:
			i++
		}
	}
	return strings.Join(append(words, "--restore_from", shellWord(savepoint)), " ")
}

var plainWord = regexp.MustCompile(`^[-\w./:=,@%+]+$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
