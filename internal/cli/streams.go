package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// Streams are a command's input and output.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
	// Interactive says that a person reads Err and types on In.
	Interactive bool
	// Rows gives the height of the terminal on which Err can be redrawn. It is nil if there is none.
	Rows func() int
}

// StandardStreams returns the process's own streams.
func StandardStreams() Streams {
	screen := int(os.Stderr.Fd())
	// A person at the keyboard is asked even when stderr goes through a pipe, as with "2>&1 | tee log".
	streams := Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Interactive: term.IsTerminal(int(os.Stdin.Fd()))}
	if term.IsTerminal(screen) && os.Getenv("TERM") != "dumb" {
		streams.Rows = func() int {
			if _, rows, err := term.GetSize(screen); err == nil && rows > 0 {
				return rows
			}
			return 24
		}
	}
	return streams
}

// ask puts a question and returns the line typed, which is empty at the end of input.
func (a *app) ask(ctx context.Context, question string) (string, error) {
	a.err.write("\n" + clean(question) + " ")
	answer, err := interruptibly(ctx, func() (string, error) {
		lines := bufio.NewScanner(a.In)
		lines.Scan()
		return lines.Text(), lines.Err()
	})
	if err != nil {
		a.err.line("")
	}
	return strings.TrimSpace(answer), err
}

// interruptibly lets Ctrl-C end a read that takes no context.
func interruptibly[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
