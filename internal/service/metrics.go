package service

import (
	"log/slog"
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/opentelemetry"

	"example.com/slipway/internal/cloud"
)

// seconds are the buckets of every histogram: from one request to one upgrade.
var seconds = []float64{0.01, 0.05, 0.25, 1, 5, 30, 120, 600, 3600, 14400}

type metrics struct {
	// sdk takes the Temporal SDK's metrics, and those that workflows emit through it.
	sdk  client.MetricsHandler
	page http.Handler

	requests, throttled, queued *prometheus.CounterVec
	took                        *prometheus.HistogramVec
}

func newMetrics(accounts []string, held func() float64, log *slog.Logger) (*metrics, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	exporter, err := otelprometheus.New(
		otelprometheus.WithRegisterer(registry), otelprometheus.WithoutScopeInfo(), otelprometheus.WithoutTargetInfo())
	if err != nil {
		return nil, err
	}
	provider := metric.NewMeterProvider(metric.WithReader(exporter), metric.WithView(metric.NewView(
		metric.Instrument{Kind: metric.InstrumentKindHistogram},
		metric.Stream{Aggregation: metric.AggregationExplicitBucketHistogram{Boundaries: seconds}},
	)))

	own := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return own.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	own.NewGaugeFunc(prometheus.GaugeOpts{Name: "slipway_held_runs", Help: "Held runs that this process is watching."}, held)
	m := &metrics{
		sdk: opentelemetry.NewMetricsHandler(opentelemetry.MetricsHandlerOptions{
			Meter:                provider.Meter("slipway"),
			UseMonotonicCounters: true,
			OnError:              func(err error) { log.Warn("a metric was dropped", "error", err.Error()) },
		}),
		page: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),

		requests:  counter("slipway_cloud_requests_total", "Requests sent to a cloud.", "account", "method", "status"),
		throttled: counter("slipway_cloud_throttled_total", "Requests that a cloud answered with 429.", "account"),
		queued:    counter("slipway_cloud_queued_seconds_total", "Time that requests waited for the account's budget.", "account"),
		took: own.NewHistogramVec(prometheus.HistogramOpts{
			Name: "slipway_cloud_request_seconds", Help: "Time that a cloud took to answer.", Buckets: seconds,
		}, []string{"account"}),
	}
	// Prometheus sees no increase in a series that is born at 1.
	for _, account := range accounts {
		m.throttled.WithLabelValues(account)
		m.queued.WithLabelValues(account)
	}
	return m, nil
}

func (m *metrics) observe(account string, exchange cloud.Exchange) {
	status := "none"
	if exchange.Status != 0 {
		status = strconv.Itoa(exchange.Status)
	}
	m.requests.WithLabelValues(account, exchange.Method, status).Inc()
	m.took.WithLabelValues(account).Observe(exchange.Took.Seconds())
	m.queued.WithLabelValues(account).Add(exchange.Queued.Seconds())
	if exchange.Status == http.StatusTooManyRequests {
		m.throttled.WithLabelValues(account).Inc()
	}
}
