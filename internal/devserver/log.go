package devserver

import (
	"fmt"
	"os"

	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/log/tag"
)

// fileLogger keeps the server's errors, many of which are routine, off the terminal.
type fileLogger struct {
	log.Logger
	file string
}

// newLogger starts the file afresh.
func newLogger(file string) (log.Logger, error) {
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		return nil, err
	}
	return fileLogger{log.NewZapLogger(log.BuildZapLogger(log.Config{Level: "error", OutputFile: file})), file}, nil
}

// Fatal ends the process, which must not happen without a word.
func (l fileLogger) Fatal(message string, tags ...tag.Tag) {
	fmt.Fprintf(os.Stderr, "Temporal failed: %s; see %s\n", message, l.file)
	l.Logger.Fatal(message, tags...)
}
