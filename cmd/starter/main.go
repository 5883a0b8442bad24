// Command starter, installed as slipway, starts, follows and steers Slipway's workflows.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"example.com/slipway/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the process whatever it is doing.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:], cli.StandardStreams()))
}
