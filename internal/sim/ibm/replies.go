package ibm

// Reply bodies, with the keys that the real API was recorded sending.

// clusterCommon is what the nested and the flat shape spell alike.
type clusterCommon struct {
	ID                   string   `json:"id"`
	Name                 string   `json:"name"`
	Region               string   `json:"region"`
	Location             string   `json:"location"`
	ResourceGroup        string   `json:"resourceGroup"`
	ResourceGroupName    string   `json:"resourceGroupName"`
	PodSubnet            string   `json:"podSubnet"`
	ServiceSubnet        string   `json:"serviceSubnet"`
	CreatedDate          string   `json:"createdDate"`
	MasterKubeVersion    string   `json:"masterKubeVersion"`
	TargetVersion        string   `json:"targetVersion"`
	VersionEOS           string   `json:"versionEOS"`
	WorkerCount          int      `json:"workerCount"`
	WorkerZones          []string `json:"workerZones"`
	MultiAZCapable       bool     `json:"multiAzCapable"`
	State                string   `json:"state"`
	Status               string   `json:"status"`
	IsPaid               bool     `json:"isPaid"`
	Type                 string   `json:"type"`
	Addons               []string `json:"addons"`
	EtcdPort             string   `json:"etcdPort"`
	ImageSecurityEnabled bool     `json:"imageSecurityEnabled"`
	DisableAutoUpdate    bool     `json:"disableAutoUpdate"`
}

// clusterItem is an element of the v2 lists, which lack the lifecycle, the endpoints and the CRN.
type clusterItem struct {
	clusterCommon
	Datacenter  string       `json:"datacenter"`
	Provider    string       `json:"provider"`
	Entitlement string       `json:"entitlement"`
	MasterURL   string       `json:"masterURL"`
	Ingress     ingressReply `json:"ingress"`
}

type ingressReply struct {
	Hostname   string `json:"hostname"`
	SecretName string `json:"secretName"`
	Status     string `json:"status"`
	Message    string `json:"message"`
}

type masterReply struct {
	MasterStatus             string `json:"masterStatus"`
	MasterStatusModifiedDate string `json:"masterStatusModifiedDate"`
	MasterHealth             string `json:"masterHealth"`
	MasterState              string `json:"masterState"`
	ModifiedDate             string `json:"modifiedDate"`
}

type endpointsReply struct {
	PrivateEnabled bool   `json:"privateServiceEndpointEnabled"`
	PrivateURL     string `json:"privateServiceEndpointURL"`
	PublicEnabled  bool   `json:"publicServiceEndpointEnabled"`
	PublicURL      string `json:"publicServiceEndpointURL"`
}

type featuresReply struct {
	KeyProtectEnabled bool `json:"keyProtectEnabled"`
	PullSecretApplied bool `json:"pullSecretApplied"`
}

type nestedCluster struct {
	clusterItem
	CRN                         string         `json:"crn"`
	Lifecycle                   masterReply    `json:"lifecycle"`
	ServiceEndpoints            endpointsReply `json:"serviceEndpoints"`
	Features                    featuresReply  `json:"features"`
	CalicoIPAutodetectionConfig string         `json:"calicoIPAutodetectionConfig"`
	CACertRotationStatus        struct {
		Status              string `json:"status"`
		ActionTriggerDate   string `json:"actionTriggerDate"`
		ActionCompletedDate string `json:"actionCompletedDate"`
	} `json:"caCertRotationStatus"`
	Offering                  string   `json:"offering"`
	SupportedOperatingSystems []string `json:"supportedOperatingSystems"`
	IgnitionServerURL         string   `json:"ignitionServerURL,omitempty"`
	KonnectivityServerURL     string   `json:"konnectivityServerURL"`
	NetworkPlugin             string   `json:"networkPlugin"`
	OutboundTrafficProtection string   `json:"outboundTrafficProtection"`
	SecureByDefault           string   `json:"secureByDefault"`
	VPCs                      []string `json:"vpcs"`
	VirtualPrivateEndpointURL string   `json:"virtualPrivateEndpointURL"`
}

type flatCluster struct {
	clusterCommon
	masterReply
	endpointsReply
	featuresReply
	CRN                     string      `json:"crn"`
	DataCenter              string      `json:"dataCenter"`
	ServerURL               string      `json:"serverURL"`
	IngressHostname         string      `json:"ingressHostname"`
	IngressSecretName       string      `json:"ingressSecretName"`
	IngressStatus           string      `json:"ingressStatus"`
	IngressMessage          string      `json:"ingressMessage"`
	VLANs                   []vlanReply `json:"vlans"`
	WorkerVLANs             []vlanReply `json:"worker_vlans"`
	APIUser                 string      `json:"apiUser"`
	LogOrg                  string      `json:"logOrg"`
	LogOrgName              string      `json:"logOrgName"`
	LogSpace                string      `json:"logSpace"`
	LogSpaceName            string      `json:"logSpaceName"`
	MonitoringURL           string      `json:"monitoringURL"`
	PodSubnets              string      `json:"podSubnets"`
	VPCNativeRoutingEnabled bool        `json:"vpcNativeRoutingEnabled"`
}

type vlanReply struct {
	ID     string `json:"id"`
	Zone   string `json:"zone"`
	Region string `json:"region"`
}

type createdReply struct {
	ClusterID    string        `json:"clusterID,omitempty"`
	ID           string        `json:"id,omitempty"`
	WorkerPoolID string        `json:"workerPoolID,omitempty"`
	Warnings     *warningReply `json:"non_critical_errors,omitempty"`
}

type warningReply struct {
	IncidentID string     `json:"incidentID"`
	Items      []apiError `json:"items"`
}

type vpcWorker struct {
	ID        string `json:"id"`
	Lifecycle struct {
		DesiredState           string `json:"desiredState"`
		ActualState            string `json:"actualState"`
		Message                string `json:"message"`
		MessageDate            string `json:"messageDate"`
		PendingOperation       string `json:"pendingOperation"`
		ReasonForDelete        string `json:"reasonForDelete"`
		MessageDetails         string `json:"messageDetails"`
		MessageDetailsDate     string `json:"messageDetailsDate"`
		DesiredOperatingSystem string `json:"desiredOperatingSystem"`
		ActualOperatingSystem  string `json:"actualOperatingSystem"`
	} `json:"lifecycle"`
	Health struct {
		State   string `json:"state"`
		Message string `json:"message"`
	} `json:"health"`
	KubeVersion struct {
		Desired   string `json:"desired"`
		Actual    string `json:"actual"`
		Target    string `json:"target"`
		EOS       string `json:"eos"`
		MasterEOS string `json:"masterEOS"`
	} `json:"kubeVersion"`
	Flavor            string           `json:"flavor"`
	Location          string           `json:"location"`
	PoolID            string           `json:"poolID"`
	PoolName          string           `json:"poolName"`
	Provider          string           `json:"provider"`
	NetworkInterfaces []interfaceReply `json:"networkInterfaces"`
}

type interfaceReply struct {
	SubnetID  string `json:"subnetID"`
	IPAddress string `json:"ipAddress"`
	CIDR      string `json:"cidr"`
	Primary   bool   `json:"primary"`
}

type classicWorker struct {
	ID               string `json:"id"`
	PoolID           string `json:"poolid"`
	PoolName         string `json:"poolName"`
	Location         string `json:"location"`
	MachineType      string `json:"machineType"`
	Isolation        string `json:"isolation"`
	State            string `json:"state"`
	Status           string `json:"status"`
	StatusDate       string `json:"statusDate"`
	StatusDetails    string `json:"statusDetails"`
	ErrorMessage     string `json:"errorMessage"`
	ErrorMessageDate string `json:"errorMessageDate"`
	PendingOperation string `json:"pendingOperation"`
	ReasonForDelete  string `json:"reasonForDelete"`
	KubeVersion      string `json:"kubeVersion"`
	TargetVersion    string `json:"targetVersion"`
	VersionEOS       string `json:"versionEOS"`
	MasterVersionEOS string `json:"masterVersionEOS"`
	PrivateIP        string `json:"privateIP"`
	PublicIP         string `json:"publicIP"`
	PrivateVLAN      string `json:"privateVlan"`
	PublicVLAN       string `json:"publicVlan"`
	TrustedStatus    string `json:"trustedStatus"`
}

type vpcPool struct {
	ID               string            `json:"id"`
	PoolName         string            `json:"poolName"`
	Flavor           string            `json:"flavor"`
	Labels           map[string]string `json:"labels"`
	Taints           map[string]string `json:"taints"`
	WorkerCount      int               `json:"workerCount"`
	Isolation        string            `json:"isolation"`
	Provider         string            `json:"provider"`
	IsBalanced       bool              `json:"isBalanced"`
	AutoscaleEnabled bool              `json:"autoscaleEnabled"`
	OpenShiftLicense string            `json:"openshiftLicense"`
	Lifecycle        struct {
		DesiredState string `json:"desiredState"`
		ActualState  string `json:"actualState"`
	} `json:"lifecycle"`
	OperatingSystem        string            `json:"operatingSystem"`
	Zones                  []vpcZone         `json:"zones"`
	VPCID                  string            `json:"vpcID"`
	DedicatedHostPoolID    string            `json:"dedicatedHostPoolId,omitempty"`
	WorkerVolumeEncryption *volumeEncryption `json:"workerVolumeEncryption,omitempty"`
	SecondaryStorageOption *named            `json:"secondaryStorageOption,omitempty"`
}

type named struct {
	Name string `json:"name"`
}

type vpcZone struct {
	ID                 string        `json:"id"`
	WorkerCount        int           `json:"workerCount"`
	AutobalanceEnabled bool          `json:"autobalanceEnabled"`
	Messages           []string      `json:"messages"`
	Subnets            []subnetReply `json:"subnets"`
}

type subnetReply struct {
	ID      string `json:"id"`
	Primary bool   `json:"primary"`
}

type classicPool struct {
	ID               string            `json:"id"`
	Name             string            `json:"name"`
	MachineType      string            `json:"machineType"`
	SizePerZone      int               `json:"sizePerZone"`
	State            string            `json:"state"`
	IsBalanced       bool              `json:"isBalanced"`
	AutoscaleEnabled bool              `json:"autoscaleEnabled"`
	Isolation        string            `json:"isolation"`
	Labels           map[string]string `json:"labels"`
	OperatingSystem  string            `json:"operatingSystem"`
	ReasonForDelete  string            `json:"reasonForDelete"`
	Region           string            `json:"region"`
	Zones            []classicZone     `json:"zones"`
}

type classicZone struct {
	classicZoneFields
	WorkerCount int `json:"workerCount"`
}

type albReply struct {
	ID                   string `json:"albID"`
	Type                 string `json:"albType"`
	Name                 string `json:"name"`
	Enable               bool   `json:"enable"`
	State                string `json:"state"`
	Status               string `json:"status"`
	LoadBalancerHostname string `json:"loadBalancerHostname"`
	Zone                 string `json:"zone"`
	Resize               bool   `json:"resize"`
	DisableDeployment    bool   `json:"disableDeployment"`
	NumOfInstances       string `json:"numOfInstances"`
}

type versionReply struct {
	Major        int    `json:"major"`
	Minor        int    `json:"minor"`
	Patch        int    `json:"patch"`
	Default      bool   `json:"default"`
	EndOfService string `json:"end_of_service"`
}
