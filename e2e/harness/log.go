package harness

import (
	"strings"
	"sync"
	"testing"
)

// tailLines is how much of a log a failed test shows.
const tailLines = 80

// logBuffer collects what a program prints.
type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (b *logBuffer) tail() string {
	lines := strings.SplitAfter(b.String(), "\n")
	return strings.Join(lines[max(len(lines)-tailLines, 0):], "")
}

func (b *logBuffer) showOnFailure(t testing.TB, whose string) {
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the end of the log of %s:\n%s", whose, b.tail())
		}
	})
}
