package service

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/pflag"
)

// LogFlags are the flags that shape a program's log.
type LogFlags struct {
	format string
	level  slog.Level
}

// Add declares the flags.
func (f *LogFlags) Add(flags *pflag.FlagSet, level slog.Level) {
	flags.StringVar(&f.format, "log-format", "text", "text or json")
	flags.TextVar(&f.level, "log-level", level, "log from this `level` up: debug, info, warn or error")
}

// Logger returns the logger that the flags ask for.
func (f *LogFlags) Logger(out io.Writer) (*slog.Logger, error) {
	options := &slog.HandlerOptions{Level: f.level}
	switch f.format {
	case "text":
		return slog.New(slog.NewTextHandler(out, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(out, options)), nil
	}
	return nil, fmt.Errorf("--log-format: %q is neither text nor json", f.format)
}
