// Command go provisions a cluster on the simulated OVHcloud through package client.
// Run it again and it finds the same operation, because the request id is the same.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	temporal "go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"

	"example.com/slipway/api"
	"example.com/slipway/client"
)

func main() {
	err := provision(context.Background())
	if typed, ok := errors.AsType[*api.Error](err); ok {
		log.Fatalf("%s: %s", typed.Type, typed.Message)
	} else if err != nil {
		log.Fatal(err)
	}
}

func provision(ctx context.Context) error {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return err
	}
	connection, err := temporal.DialContext(ctx, options)
	if err != nil {
		return err
	}
	defer connection.Close()

	slipway := client.New(connection, client.Options{})
	operation, err := slipway.Provision(ctx, "order-1042", api.ProvisionRequest{Spec: api.Spec{
		Target: api.Target{Account: "ovh-sim", Name: "from-go"},
		Region: "GRA11",
		Pools:  []api.PoolSpec{{Name: "general", Flavor: "b3-8", Size: new(3)}},
	}})
	if err != nil {
		return err
	}
	result, err := operation.Wait(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("%s is ready as %s\n", result.Cluster.Name, result.Cluster.ID)
	return nil
}
