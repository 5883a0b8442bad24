package workflows

import (
	"strings"
	"unicode"
)

// markdown keeps text that came from a user or a cloud from becoming markup, a link or a new line.
func markdown(text string) string {
	var b strings.Builder
	for i, r := range text {
		switch {
		case unicode.IsControl(r):
			r = ' '
		case strings.ContainsRune("\\`*_[]<>&|~#!@", r), r == ':' && strings.HasPrefix(text[i:], "://"):
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

// markdownWithCode is markdown for text whose commands stand between backticks.
func markdownWithCode(text string) string {
	parts := strings.Split(text, "`")
	for i, part := range parts {
		if i%2 == 0 || i == len(parts)-1 || strings.ContainsFunc(part, unicode.IsControl) {
			parts[i] = markdown(part)
		} else {
			parts[i] = "`" + part + "`"
		}
	}
	return strings.Join(parts, "")
}

// clip keeps a summary under Temporal's limit of 400 bytes, which counts its JSON form.
func clip(summary string) string {
	size := 0
	for i, r := range summary {
		if size += len(string(r)); strings.ContainsRune("\\\"<>&\u2028\u2029", r) {
			size += 5
		}
		if size > 300 {
			return strings.TrimRight(summary[:i], "\\") + "…"
		}
	}
	return summary
}

// shellWord quotes text for a command that someone will paste into a shell.
func shellWord(text string) string {
	plain := func(r rune) bool {
		return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) || strings.ContainsRune("-_./:@", r)
	}
	if text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !plain(r) }) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
