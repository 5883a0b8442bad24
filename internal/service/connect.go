package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"golang.org/x/time/rate"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	grpcstatus "google.golang.org/grpc/status"
)

const probeTimeout = 5 * time.Second

// connect waits for Temporal and for the namespace, which are often started alongside the worker.
// It gives up only when its credentials are rejected.
func connect(ctx context.Context, options client.Options, log *slog.Logger) (client.Client, error) {
	options.ConnectionOptions.DialOptions = append(options.ConnectionOptions.DialOptions, grpc.WithChainUnaryInterceptor(replayForQueries))
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 100*time.Millisecond, 2*time.Second
	seldom := rate.Sometimes{Interval: 15 * time.Second}
	return backoff.Retry(ctx, func() (client.Client, error) {
		temporal, err := client.DialContext(ctx, options)
		if err == nil {
			if err = probe(ctx, temporal, options.Namespace); err == nil {
				return temporal, nil
			}
			temporal.Close()
		}
		if rejected(err) {
			return nil, backoff.Permanent(fmt.Errorf("rejected by Temporal at %s, namespace %s; check TEMPORAL_API_KEY or the client certificate: %w",
				options.HostPort, options.Namespace, err))
		}
		seldom.Do(func() {
			log.Warn("waiting for Temporal", "temporal", options.HostPort, "namespace", options.Namespace, "error", err.Error())
		})
		return nil, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
}

// probe asks for the namespace, which shows more than a health check and needs no right that a worker lacks.
func probe(ctx context.Context, temporal client.Client, namespace string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	_, err := temporal.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: namespace})
	return err
}

func rejected(err error) bool {
	_, denied := errors.AsType[*serviceerror.PermissionDenied](err)
	return denied || grpcstatus.Code(err) == codes.Unauthenticated
}
