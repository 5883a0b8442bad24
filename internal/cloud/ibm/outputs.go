package ibm

import (
	"context"
	"slices"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

func (a *account) Outputs(ctx context.Context, c cloud.Cluster) (api.Cluster, error) {
	status, details := c.Status, value(c.Status.IBM)
	status.IBM = &details
	if details.MasterURL == "" {
		return status, nil
	}
	versions, err := a.Versions(ctx)
	if err != nil {
		return api.Cluster{}, err
	}
	if next := c.Version.Plus(1); slices.Contains(versions, next) {
		status.AvailableUpgrades = []api.Version{next}
	}
	if details.ALBs, err = a.albs(ctx, c); err != nil {
		return api.Cluster{}, err
	}
	return status, nil
}

func (a *account) albs(ctx context.Context, c cloud.Cluster) ([]api.IBMALB, error) {
	var reply struct {
		ALBs []struct {
			ID                string `json:"albID"`
			Name              string `json:"name"`
			Type              string `json:"albType"`
			Enabled           bool   `json:"enable"`
			State             string `json:"state"`
			Hostname          string `json:"loadBalancerHostname"`
			Resize            bool   `json:"resize"`
			DisableDeployment bool   `json:"disableDeployment"`
		} `json:"alb"`
	}
	r := getV2(c, "/v2/alb/getClusterAlbs")
	r.part = true
	// Clusters of a kind that has no ALBs refuse the call.
	err := a.decode(ctx, r, &reply)
	if class := cloud.ClassOf(err); err != nil && class != cloud.Refused && class != cloud.Missing {
		return nil, err
	}
	albs := []api.IBMALB{}
	for _, alb := range reply.ALBs {
		albs = append(albs, api.IBMALB(alb))
	}
	return albs, nil
}
