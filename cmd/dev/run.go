package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"

	"example.com/slipway/internal/account"
	"example.com/slipway/internal/devserver"
	"example.com/slipway/internal/devserver/datadir"
	"example.com/slipway/internal/devserver/simconfig"
	"example.com/slipway/internal/loopback"
	"example.com/slipway/internal/service"
	"example.com/slipway/internal/sim"
)

// run starts the parts in order and stops them in reverse, so that the worker's last writes still find the
// simulator and Temporal.
func run(ctx context.Context, o options) (err error) {
	log, err := o.logs.Logger(os.Stderr)
	if err != nil {
		return err
	}
	if !(o.sim.Speed > 0) {
		return errors.New("--speed must be more than zero; 1 is as slow as the real clouds")
	}
	var further account.Config
	if o.config != "" {
		if further, err = account.Load(o.config); err != nil {
			return err
		}
	}
	stop := func(part func() error) { err = errors.Join(err, part()) }

	dir, err := datadir.Open(o.data)
	if err != nil {
		return err
	}
	defer stop(dir.Close)

	// The ports stay open until the process ends.
	simPort, err := loopback.Listen(int(o.simPort))
	if err != nil {
		return blame("--sim-port", err)
	}
	serve := func(port net.Listener, handler http.Handler) string {
		go func() {
			log.Error("no longer serving", "address", port.Addr().String(), "error", loopback.Serve(port, handler))
		}()
		return "http://" + port.Addr().String()
	}

	o.sim.StateFile = dir.File("simulator.jsonl")
	simulator, err := sim.New(o.sim)
	if err != nil {
		return err
	}
	defer stop(simulator.Close)
	simURL := serve(simPort, simulator)
	file, err := simconfig.Write(dir.Path, simconfig.Options{
		URL: simURL, Speed: o.sim.Speed, Edit: func(config *account.Config) error { return add(config, further) },
	})
	if err != nil {
		return err
	}

	if o.simOnly {
		fmt.Printf("ready sim=%s\n", simURL)
		<-ctx.Done()
		return nil
	}

	uiPort, err := loopback.Listen(int(o.uiPort))
	if err != nil {
		return blame("--ui-port", err)
	}
	temporal, err := devserver.Start(ctx, dir.Path, int(o.temporalPort), o.postgres)
	if err != nil {
		return blame("--temporal-port", err)
	}
	defer stop(temporal.Stop)
	ui, err := temporal.UI()
	if err != nil {
		return err
	}
	uiURL := serve(uiPort, ui)

	ready := func() { fmt.Printf("ready temporal=%s ui=%s sim=%s\n", temporal.Address, uiURL, simURL) }
	if o.noWorker {
		ready()
		<-ctx.Done()
		return nil
	}
	config, err := account.Load(file)
	if err != nil {
		return err
	}
	return service.Run(ctx, service.Options{Config: config, Temporal: temporal.ClientOptions(), Log: log, Started: ready})
}

// add puts the further accounts in worker.yaml too: all workers of one task queue must know the same accounts.
func add(config *account.Config, further account.Config) error {
	config.TaskQueue = cmp.Or(further.TaskQueue, config.TaskQueue)
	for _, name := range further.Names() {
		if _, taken := config.Accounts[name]; taken {
			return fmt.Errorf("--config: %s is the name of a simulated account; call yours something else", name)
		}
		config.Accounts[name] = further.Accounts[name]
	}
	return nil
}

// blame names the flag that moves a busy port.
func blame(flag string, err error) error {
	if errors.Is(err, loopback.ErrBusy) {
		return fmt.Errorf("%w; stop what is using it, or choose another with %s (0 picks a free one)", err, flag)
	}
	return err
}
