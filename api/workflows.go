package api

// Workflow describes one workflow type.
type Workflow struct {
	Name    string
	Summary string
	// New returns a pointer to an empty request.
	New func() any
}

// Workflows lists the workflows that callers start.
var Workflows = []Workflow{
	{ProvisionCluster, "Create a cluster with its pools and settings.", empty[ProvisionRequest]},
	{ApplyCluster, "Make a cluster match a spec, creating it if its name is absent.", empty[ApplyRequest]},
	{UpgradeCluster, "Upgrade the control plane through each minor, then the workers.", empty[UpgradeRequest]},
	{SetEndpoints, "Turn an IBM cluster's service endpoints on or off, and reload its workers.", empty[EndpointsRequest]},
	{SetAllowList, "Change who may reach a cluster's API server.", empty[AllowListRequest]},
	{ReloadWorkers, "Reload or replace workers on their present minor.", empty[ReloadRequest]},
	{DeleteCluster, "Delete a cluster and wait until it is gone.", empty[DeleteRequest]},
	{DescribeCluster, "Read a cluster's status, and a spec that applies as no change.", empty[DescribeRequest]},
	{ListClusters, "List an account's clusters.", empty[ListRequest]},
	{GetKubeconfig, "Fetch a kubeconfig, encrypted to the caller's key.", empty[KubeconfigRequest]},
	{RolloutFleet, "Make one change to many clusters, in waves.", empty[RolloutRequest]},
	{AuditFleet, "Report drift, lagging workers and upgrade readiness across many clusters.", empty[AuditRequest]},
}

func empty[T any]() any { return new(T) }
