package activities

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"filippo.io/age"
	"filippo.io/age/armor"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/kube"
	"example.com/slipway/internal/plan"
	"example.com/slipway/internal/watch"
)

// lookUp reads the cluster that a target picks.
func (s *session) lookUp(ctx context.Context, t api.Target, q watch.Query) (live cloud.Snapshot, err error) {
	found, err := s.find(ctx, t)
	switch {
	case err != nil:
		return live, err
	case found == nil:
		return live, plan.NoSuchCluster(t)
	case t.Name != "" && t.Name != found.Name:
		return live, mismatch(t, *found)
	}
	s.ClusterID = found.ID
	return s.read(ctx, q)
}

// onRead runs a read on an account, trying it again while it fails in a way that may pass.
func onRead[Out any](ctx context.Context, a *Activities, account string, read func(context.Context, *session) (Out, error)) (Out, error) {
	return inSession(ctx, a, Job{Account: account}, func(ctx context.Context, s *session) (Out, error) {
		return insist(ctx, s, func() (Out, error) { return read(ctx, s) })
	})
}

func (a *Activities) readCluster(ctx context.Context, r Request) (d api.Description, err error) {
	q, err := decode[api.DescribeRequest](r)
	if err != nil {
		return d, err
	}
	return onRead(ctx, a, q.Account, func(ctx context.Context, s *session) (api.Description, error) {
		live, err := s.lookUp(ctx, q.Target, watch.Query{Depth: watch.WithWorkers, Settings: true})
		if err != nil {
			return d, err
		}
		d = api.Description{Workers: live.DescribeWorkers(), Unverifiable: s.rules(live).Unverifiable}
		d.Spec, d.Warnings = plan.Describe(live)
		d.Spec.Account, d.Cluster = q.Account, *s.describeFully(ctx, live, &d.Warnings)
		return d, nil
	})
}

func (a *Activities) readClusters(ctx context.Context, r Request) (list api.ClusterList, err error) {
	q, err := decode[api.ListRequest](r)
	if err != nil {
		return list, err
	}
	return onRead(ctx, a, q.Account, func(ctx context.Context, s *session) (api.ClusterList, error) {
		summaries, err := s.reader.List(ctx, s.since)
		list.Clusters = make([]api.Cluster, len(summaries))
		for i, summary := range summaries {
			list.Clusters[i] = summary.Describe(api.Cluster{Account: q.Account, Cloud: s.account.Vendor})
		}
		slices.SortFunc(list.Clusters, func(a, b api.Cluster) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
		return list, err
	})
}

// fetchKubeconfig returns a kubeconfig that only the holder of the recipient's key can read.
func (a *Activities) fetchKubeconfig(ctx context.Context, r Request) (k api.Kubeconfig, err error) {
	q, err := decode[api.KubeconfigRequest](r)
	if err != nil {
		return k, err
	}
	return onRead(ctx, a, q.Account, func(ctx context.Context, s *session) (api.Kubeconfig, error) {
		if s.account.ReadOnly {
			return k, api.Errorf(api.Protected, "account %q is readOnly, and a kubeconfig would let its holder change the cluster; use an account that may write", q.Account)
		}
		live, err := s.lookUp(ctx, q.Target, watch.Query{})
		if err == nil {
			err = plan.CheckRoute(q.EndpointType, live, s.rules(live))
		}
		if err != nil {
			return k, err
		}
		plain, err := s.account.Cloud.Kubeconfig(ctx, live.Cluster, q.EndpointType)
		if err != nil {
			return k, err
		}
		k = api.Kubeconfig{ID: live.ID, Name: live.Name}
		if k.Host, err = kube.Host(plain); err != nil {
			return k, err
		}
		k.Encrypted, err = encrypt(plain, *q)
		return k, err
	})
}

func encrypt(plain []byte, request api.KubeconfigRequest) (string, error) {
	recipients, err := request.Recipients()
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	armored := armor.NewWriter(&out)
	sealed, err := age.Encrypt(armored, recipients...)
	if err != nil {
		return "", err
	}
	_, err = sealed.Write(plain)
	err = errors.Join(err, sealed.Close(), armored.Close())
	return out.String(), err
}
