// Package service runs the worker as a service: it finds Temporal, polls for work, reports on its health and
// stops gracefully.
package service

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"example.com/slipway/activities"
	"example.com/slipway/api"
	"example.com/slipway/internal/account"
	"example.com/slipway/internal/build"
	"example.com/slipway/workflows"
)

// Options configure a worker.
type Options struct {
	Config   account.Config
	Temporal client.Options
	Log      *slog.Logger
	// Listen is the address of /healthz, /readyz and /metrics. Without one nothing is served or measured.
	Listen string
	// Started, if set, is called once the worker takes work.
	Started func()
}

// cachedWorkflows bounds the memory that waiting runs take. A run that drops out is replayed when it next moves.
const cachedWorkflows = 320

// The cache belongs to the process, and must be sized before its first worker starts.
var sizeCache = sync.OnceFunc(func() { worker.SetStickyWorkflowCacheSize(cachedWorkflows) })

func workerOptions() worker.Options {
	return worker.Options{
		// A wait holds its slot for as long as the cloud takes, and must never keep a write from getting one.
		MaxConcurrentActivityExecutionSize: 100_000,
		MaxConcurrentActivityTaskPollers:   8,
		MaxConcurrentWorkflowTaskPollers:   8,
		// Workflow tasks need only CPU, so that more at once would add memory and no speed.
		MaxConcurrentWorkflowTaskExecutionSize: 128,
		// Cancellation and live progress both travel by heartbeat.
		MaxHeartbeatThrottleInterval: 2 * time.Second,
		// The default of a second mistakes a throttled container for a deadlock.
		DeadlockDetectionTimeout: 10 * time.Second,
		// Waits return at once. This is for writes in flight, and fits in the 30 s that Kubernetes gives a pod.
		WorkerStopTimeout: 20 * time.Second,
	}
}

// Run works until the context ends, which is no error, or until Temporal turns the worker away for good.
func Run(ctx context.Context, o Options) error {
	status := new(status)
	var monitor account.Monitor
	if o.Listen != "" {
		metrics, err := newMetrics(o.Config.Names(), status.held, o.Log)
		if err != nil {
			return err
		}
		monitor, o.Temporal.MetricsHandler = metrics.observe, metrics.sdk
		server, err := status.serve(o.Listen, metrics.page, o.Log)
		if err != nil {
			return err
		}
		defer func() { _ = server.Close() }()
	}
	accounts, err := o.Config.Open(monitor)
	if err != nil {
		return err
	}

	o.Temporal.HostPort = cmp.Or(o.Temporal.HostPort, client.DefaultHostPort)
	o.Temporal.Namespace = cmp.Or(o.Temporal.Namespace, client.DefaultNamespace)
	o.Temporal.Logger = log.NewStructuredLogger(o.Log)
	temporal, err := connect(ctx, o.Temporal, o.Log)
	if err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	defer temporal.Close()

	sizeCache()
	fatal := make(chan error, 1)
	options := workerOptions()
	options.OnFatalError = func(err error) { fatal <- err }
	taskQueue := cmp.Or(o.Config.TaskQueue, api.DefaultTaskQueue)
	w := worker.New(temporal, taskQueue, options)
	acts := activities.New(accounts, temporal)
	acts.Register(w)
	workflows.Register(w)
	w.RegisterNexusService(nexusService())
	if err := w.Start(); err != nil {
		return fmt.Errorf("starting the worker: %w", err)
	}
	status.working.Store(&working{temporal: temporal, namespace: o.Temporal.Namespace, held: acts.Held})
	o.Log.Info("worker started", "version", build.Version(), "temporal", o.Temporal.HostPort,
		"namespace", o.Temporal.Namespace, "taskQueue", taskQueue, "accounts", accounts.Names())
	if o.Started != nil {
		o.Started()
	}

	select {
	case <-ctx.Done():
	case err = <-fatal:
	}
	status.working.Store(nil)
	o.Log.Info("worker stopping: handing waits over and finishing writes in flight")
	w.Stop()
	o.Log.Info("worker stopped")
	return err
}

// UntilSignal returns a context that ends on the first SIGINT or SIGTERM. A second one ends the process.
func UntilSignal() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}
