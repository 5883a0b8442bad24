package service

import (
	"context"
	"fmt"
	"io"
	"sync"

	"example.com/slipway/internal/account"
	"example.com/slipway/internal/cloud"
)

// advice says what to look at after each class of failure.
var advice = map[cloud.Class]string{
	cloud.Denied:    "check the credentials and their rights",
	cloud.Missing:   "check project and endpoint",
	cloud.Refused:   "check the credentials, project and endpoint",
	cloud.Transient: "check endpoint and the network, or try again",
	cloud.Later:     "try again, or lower requestsPerMinute",
}

// Check lists the clusters of every account, writes a line on each, and fails if any account did.
func Check(ctx context.Context, config account.Config, out io.Writer) error {
	names := config.Names()
	clusters, failures := make([]int, len(names)), make([]error, len(names))
	var all sync.WaitGroup
	for i, name := range names {
		all.Go(func() { clusters[i], failures[i] = countClusters(ctx, name, config.Accounts[name]) })
	}
	all.Wait()

	failed := 0
	for i, name := range names {
		verdict, detail := "ok", fmt.Sprintf("clusters: %d", clusters[i])
		if failures[i] != nil {
			verdict, detail = "FAILED", failures[i].Error()
			failed++
		}
		if _, err := fmt.Fprintf(out, "%-6s %s (%s): %s\n", verdict, name, config.Accounts[name].Cloud, detail); err != nil {
			return err
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d accounts failed", failed, len(names))
	}
	return nil
}

func countClusters(ctx context.Context, name string, entry account.Entry) (int, error) {
	a, err := entry.Open(name, nil)
	if err != nil {
		return 0, err
	}
	clusters, err := a.Cloud.List(ctx)
	if err != nil {
		return 0, fmt.Errorf("%w; %s", err, advice[cloud.ClassOf(err)])
	}
	return len(clusters), nil
}
