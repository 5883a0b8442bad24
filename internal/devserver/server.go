// Package devserver embeds the real Temporal server, on SQLite or PostgreSQL, and its web UI. It has no authentication and
// listens on loopback only.
//
// Linking it adds minutes to a cold build. Its subpackages hold what can be had without the server.
package devserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/common/testing/freeport"
	"go.temporal.io/server/temporal"

	"example.com/slipway/internal/loopback"
)

// Namespace is the namespace that the server starts with.
const Namespace = client.DefaultNamespace

const (
	clusterName  = "active"
	startTimeout = 2 * time.Minute
)

// Server is a running Temporal server.
type Server struct {
	// Address is the host and port that clients dial.
	Address  string
	temporal temporal.Server
}

// Start runs a server whose database and error log are in dir, an absolute path, and returns once it takes
// workflows. Port 0 picks a free one. The caller sees to it that no other server uses dir.
// With a postgres URL, the database is there instead.
func Start(ctx context.Context, dir string, port int, postgres string) (*Server, error) {
	port = cmp.Or(port, freeport.MustGetFreePort())
	// The server opens its own listener, and ends the process if it can't.
	probe, err := loopback.Listen(port)
	if err != nil {
		return nil, err
	}
	if err := probe.Close(); err != nil {
		return nil, err
	}

	open, place, where := openSQLite, filepath.Join(dir, "temporal.db"), dir
	if postgres != "" {
		open, place, where = openPostgres, postgres, "PostgreSQL"
	}
	database, err := open(place)
	if err != nil {
		return nil, fmt.Errorf("opening Temporal's database in %s: %w", where, err)
	}
	logger, err := newLogger(filepath.Join(dir, "temporal.log"))
	if err != nil {
		return nil, err
	}
	cfg := configure(database, port)
	// Fixed membership keeps the ports of an earlier run, which a killed server leaves behind, out of the picture.
	hosts := map[primitives.ServiceName]static.Hosts{}
	for name, service := range cfg.Services {
		hosts[primitives.ServiceName(name)] = static.SingleLocalHost(loopback.Address(service.RPC.GRPCPort))
	}
	server, err := temporal.NewServer(
		temporal.WithConfig(cfg),
		temporal.ForServices(temporal.DefaultServices),
		temporal.WithStaticHosts(hosts),
		temporal.WithLogger(logger),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithDynamicConfigClient(settings()),
		temporal.WithAuthorizer(authorization.NewNoopAuthorizer()),
		temporal.WithClaimMapper(func(*config.Config) authorization.ClaimMapper { return authorization.NewNoopClaimMapper() }),
	)
	if err != nil {
		return nil, fmt.Errorf("setting up Temporal: %w", err)
	}
	if err := server.Start(); err != nil {
		return nil, fmt.Errorf("starting Temporal: %w", err)
	}
	s := &Server{Address: cfg.PublicClient.HostPort, temporal: server}
	if err := s.awaitNamespace(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("starting Temporal: %w", err), s.Stop())
	}
	return s, nil
}

// Stop shuts the server down.
func (s *Server) Stop() error { return s.temporal.Stop() }

// ClientOptions lead to the server, whatever the environment says of another Temporal.
func (s *Server) ClientOptions() client.Options {
	return client.Options{HostPort: s.Address, Namespace: Namespace}
}

func (s *Server) awaitNamespace(ctx context.Context) error {
	options := s.ClientOptions()
	options.Logger = sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler))
	_, err := backoff.Retry(ctx, func() (*workflowservice.CountWorkflowExecutionsResponse, error) {
		c, err := client.DialContext(ctx, options)
		if err != nil {
			return nil, err
		}
		defer c.Close()
		return c.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{})
	}, backoff.WithBackOff(backoff.NewConstantBackOff(25*time.Millisecond)), backoff.WithMaxElapsedTime(startTimeout))
	return err
}

func configure(database stores, port int) *config.Config {
	service := func(grpcPort, httpPort int) config.Service {
		return config.Service{RPC: config.RPC{BindOnIP: loopback.IP, GRPCPort: grpcPort, HTTPPort: httpPort}}
	}
	// Nexus calls and their callbacks travel through the frontend's HTTP port.
	nexusPort := freeport.MustGetFreePort()
	return &config.Config{
		Global: config.Global{Membership: config.Membership{BroadcastAddress: loopback.IP}},
		Persistence: config.Persistence{
			DefaultStore: "main", VisibilityStore: "visibility", NumHistoryShards: database.shards,
			DataStores: map[string]config.DataStore{"main": {SQL: database.main}, "visibility": {SQL: database.visibility}},
		},
		ClusterMetadata: &cluster.Config{
			CurrentClusterName: clusterName, MasterClusterName: clusterName, FailoverVersionIncrement: 10,
			ClusterInformation: map[string]cluster.ClusterInformation{clusterName: {
				Enabled: true, InitialFailoverVersion: 1,
				RPCAddress: loopback.Address(port), HTTPAddress: loopback.Address(nexusPort),
			}},
		},
		Services: map[string]config.Service{
			string(primitives.FrontendService): service(port, nexusPort),
			string(primitives.HistoryService):  service(freeport.MustGetFreePort(), 0),
			string(primitives.MatchingService): service(freeport.MustGetFreePort(), 0),
			string(primitives.WorkerService):   service(freeport.MustGetFreePort(), 0),
		},
		PublicClient: config.PublicClient{HostPort: loopback.Address(port)},
	}
}
