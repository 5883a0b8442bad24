package api

import "time"

// Cluster is the live status of a cluster.
type Cluster struct {
	Account string `json:"account"`
	Cloud   Cloud  `json:"cloud"`
	ID      string `json:"id"`
	Name    string `json:"name"`
	Region  string `json:"region,omitzero"`
	// Version is the control plane's minor, and FullVersion the vendor's own text for it.
	Version     Version `json:"version"`
	FullVersion string  `json:"fullVersion,omitzero"`
	// Status is the vendor's own word for the cluster's state.
	Status    string    `json:"status"`
	Settled   bool      `json:"settled"`
	CreatedAt time.Time `json:"createdAt,omitzero"`
	// AvailableUpgrades are the versions that the cloud offers this cluster next, oldest first.
	AvailableUpgrades []Version      `json:"availableUpgrades,omitzero"`
	Endpoints         EndpointStatus `json:"endpoints,omitzero"`
	// AllowList is empty when the API server is open to all, and absent where it is not known.
	AllowList []CIDR       `json:"allowList,omitzero"`
	Pools     []PoolStatus `json:"pools,omitzero"`
	OVH       *OVHStatus   `json:"ovh,omitzero"`
	IONOS     *IONOSStatus `json:"ionos,omitzero"`
	IBM       *IBMStatus   `json:"ibm,omitzero"`
}

// EndpointStatus says where a cluster's API server answers.
type EndpointStatus struct {
	Public     bool   `json:"public"`
	Private    bool   `json:"private"`
	PublicURL  string `json:"publicUrl,omitzero"`
	PrivateURL string `json:"privateUrl,omitzero"`
	VPEURL     string `json:"vpeUrl,omitzero"`
}

// PoolStatus is the live status of a worker pool.
type PoolStatus struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Status string `json:"status,omitzero"`
	// Version is the oldest minor among the pool's workers.
	Version Version `json:"version,omitzero"`
	// Workers is the number that the pool should have, over all its zones.
	Workers      int  `json:"workers"`
	ReadyWorkers int  `json:"readyWorkers"`
	StaleWorkers int  `json:"staleWorkers"`
	Autoscaled   bool `json:"autoscaled,omitzero"`
}

// WorkerStatus is the live status of a worker.
type WorkerStatus struct {
	ID      string `json:"id"`
	Node    string `json:"node,omitzero"`
	Pool    string `json:"pool"`
	Zone    string `json:"zone,omitzero"`
	Version string `json:"version,omitzero"`
	Status  string `json:"status"`
	Ready   bool   `json:"ready"`
}

// OVHStatus holds the outputs that only OVHcloud clusters have.
type OVHStatus struct {
	URL                    string `json:"url"`
	NodesURL               string `json:"nodesUrl"`
	IsUpToDate             bool   `json:"isUpToDate"`
	ControlPlaneIsUpToDate bool   `json:"controlPlaneIsUpToDate"`
}

// IONOSStatus holds the outputs that only IONOS clusters have.
type IONOSStatus struct {
	ViableNodePoolVersions []Version `json:"viableNodePoolVersions"`
}

// IBMStatus holds the outputs that only IBM Cloud clusters have.
type IBMStatus struct {
	Infrastructure    string   `json:"infrastructure"`
	State             string   `json:"state"`
	MasterStatus      string   `json:"masterStatus,omitzero"`
	MasterURL         string   `json:"masterUrl,omitzero"`
	CRN               string   `json:"crn,omitzero"`
	ResourceGroupID   string   `json:"resourceGroupId,omitzero"`
	ResourceGroupName string   `json:"resourceGroupName,omitzero"`
	ConsoleURL        string   `json:"consoleUrl,omitzero"`
	IngressHostname   string   `json:"ingressHostname,omitzero"`
	IngressSecretName string   `json:"ingressSecretName,omitzero"`
	IngressStatus     string   `json:"ingressStatus,omitzero"`
	ALBs              []IBMALB `json:"albs,omitzero"`
}

// IBMALB is an ingress application load balancer.
type IBMALB struct {
	ID                string `json:"id"`
	Name              string `json:"name"`
	Type              string `json:"type"`
	Enabled           bool   `json:"enabled"`
	State             string `json:"state"`
	Hostname          string `json:"hostname"`
	Resize            bool   `json:"resize"`
	DisableDeployment bool   `json:"disableDeployment"`
}
