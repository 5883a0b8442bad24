package kube

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	maxListed    = 5
	maxLineRunes = 400
)

func nameOf(object metav1.Object) string { return object.GetNamespace() + "/" + object.GetName() }

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// shortList sorts items, drops repeats and names the first few.
func shortList(items []string) string {
	items = slices.Compact(slices.Sorted(slices.Values(items)))
	shown := items[:min(len(items), maxListed)]
	for i, item := range shown {
		shown[i] = oneLine(item)
	}
	text := strings.Join(shown, ", ")
	if more := len(items) - len(shown); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// oneLine makes text from the cluster, such as a webhook's message, short and fit for a terminal.
func oneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxLineRunes {
		return string(line[:maxLineRunes]) + "..."
	}
	return string(line)
}
