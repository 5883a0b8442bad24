package kube

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"example.com/slipway/api"
)

const (
	deprecatedMetric = "apiserver_requested_deprecated_apis"
	// OpenShift 4.N is built on Kubernetes 1.(N+13).
	openShiftMinorOffset = 13
	maxMetricLine        = 1 << 20
)

// CheckRemovedAPIs finds the APIs that clients have asked for and that the target version no longer serves.
func (c *Client) CheckRemovedAPIs(ctx context.Context, target api.Version) api.Check {
	release := target.Minor()
	if target.OpenShift() {
		release = api.NewVersion(1, target.MinorsAfter("4.0")+openShiftMinorOffset, -1, false)
	}
	found, err := c.removedBy(ctx, release)
	check := verdict(api.CheckRemovedAPIs, err, found,
		fmt.Sprintf("APIs that Kubernetes %s does not serve were requested since the API server started", release),
		"move their clients to newer APIs (the record clears only when the API server restarts)")
	if check.Status == api.CheckPassed {
		check.Detail = "as seen by the API server that answered, since it started"
	}
	return check
}

func (c *Client) removedBy(ctx context.Context, release api.Version) ([]string, error) {
	if release == "" {
		return nil, errors.New("the target version is not known")
	}
	body, err := c.core.RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").Stream(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the API server's metrics: %w", err)
	}
	defer func() { _ = body.Close() }()
	samples, err := deprecatedSamples(body)
	if err != nil {
		return nil, fmt.Errorf("reading the API server's metrics: %w", err)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(samples)
	if err != nil {
		return nil, fmt.Errorf("parsing the API server's metrics: %w", err)
	}
	var found []string
	for _, sample := range families[deprecatedMetric].GetMetric() {
		label := map[string]string{}
		for _, pair := range sample.GetLabel() {
			label[pair.GetName()] = pair.GetValue()
		}
		// An API that is deprecated with no removal planned has an empty release.
		removed, err := api.ParseVersion(label["removed_release"])
		if err == nil && release.AtLeast(removed.Minor()) && sample.GetUntyped().GetValue() != 0 {
			found = append(found, fmt.Sprintf("%s %s (removed in %s)", path.Join(label["group"], label["version"]), label["resource"], removed))
		}
	}
	return found, nil
}

// deprecatedSamples keeps the few lines that matter out of a body of megabytes.
func deprecatedSamples(metrics io.Reader) (io.Reader, error) {
	var samples bytes.Buffer
	genuine := false
	lines := bufio.NewScanner(metrics)
	lines.Buffer(nil, maxMetricLine)
	for lines.Scan() {
		line := lines.Bytes()
		genuine = genuine || bytes.HasPrefix(bytes.TrimPrefix(line, []byte("# TYPE ")), []byte("apiserver_"))
		if bytes.HasPrefix(line, []byte(deprecatedMetric)) {
			samples.Write(line)
			samples.WriteByte('\n')
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	// The metric is absent until a deprecated API is used, so absence means something only in an API server's reply.
	if !genuine {
		return nil, errors.New("the reply holds none of an API server's metrics")
	}
	return &samples, nil
}
