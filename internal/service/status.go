package service

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/client"
)

// status answers for the worker over HTTP.
type status struct {
	// working is nil before the worker has started and once it is stopping.
	working atomic.Pointer[working]
}

type working struct {
	temporal  client.Client
	namespace string
	held      func() int
}

func (s *status) held() float64 {
	if w := s.working.Load(); w != nil {
		return float64(w.held())
	}
	return 0
}

func (s *status) serve(address string, metrics http.Handler, log *slog.Logger) (*http.Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen takes a free address such as 127.0.0.1:9090: %w", err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", ok)
	mux.HandleFunc("GET /readyz", s.ready)
	mux.Handle("GET /metrics", metrics)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("health and metrics are no longer served", "error", err.Error())
		}
	}()
	log.Info("serving health and metrics", "listen", listener.Addr().String())
	return server, nil
}

func (s *status) ready(w http.ResponseWriter, r *http.Request) {
	switch now := s.working.Load(); {
	case now == nil:
		http.Error(w, "waiting for Temporal, or stopping", http.StatusServiceUnavailable)
	case probe(r.Context(), now.temporal, now.namespace) != nil:
		http.Error(w, "Temporal does not answer", http.StatusServiceUnavailable)
	default:
		ok(w, r)
	}
}

func ok(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }
