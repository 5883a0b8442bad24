package ibm

// Request bodies. Keys are matched case-sensitively, and their odd spellings are IBM's.

type createVPCClusterRequest struct {
	Name                             string   `json:"name"`
	Provider                         string   `json:"provider"`
	KubeVersion                      string   `json:"kubeVersion"`
	DisablePublicServiceEndpoint     bool     `json:"disablePublicServiceEndpoint"`
	PodSubnet                        string   `json:"podSubnet"`
	ServiceSubnet                    string   `json:"serviceSubnet"`
	Entitlement                      string   `json:"defaultWorkerPoolEntitlement"`
	COSInstanceCRN                   string   `json:"cosInstanceCRN"`
	SecurityGroupIDs                 []string `json:"securityGroupIDs"`
	DisableOutboundTrafficProtection bool     `json:"disableOutboundTrafficProtection"`
	NetworkPlugin                    string   `json:"networkPlugin"`
	Offering                         string   `json:"offering"`
	WorkerPool                       struct {
		vpcPoolFields
		HostPoolID string `json:"hostPoolID"`
	} `json:"workerPool"`
}

type vpcPoolFields struct {
	Name                   string            `json:"name"`
	VPCID                  string            `json:"vpcID"`
	Flavor                 string            `json:"flavor"`
	WorkerCount            int               `json:"workerCount"`
	Zones                  []vpcZoneFields   `json:"zones"`
	Labels                 map[string]string `json:"labels"`
	OperatingSystem        string            `json:"operatingSystem"`
	SecondaryStorageOption string            `json:"secondaryStorageOption"`
	WorkerVolumeEncryption *volumeEncryption `json:"workerVolumeEncryption"`
}

type vpcZoneFields struct {
	ID       string `json:"id"`
	SubnetID string `json:"subnetID"`
}

type volumeEncryption struct {
	KMSInstanceID     string `json:"kmsInstanceID"`
	WorkerVolumeCRKID string `json:"workerVolumeCRKID"`
	KMSAccountID      string `json:"kmsAccountID,omitempty"`
}

type createClassicClusterRequest struct {
	Name                   string `json:"name"`
	DataCenter             string `json:"dataCenter"`
	MachineType            string `json:"machineType"`
	WorkerNum              int    `json:"workerNum"`
	Isolation              string `json:"isolation"`
	PrivateVLAN            string `json:"privateVlan"`
	PublicVLAN             string `json:"publicVlan"`
	MasterVersion          string `json:"masterVersion"`
	DiskEncryption         bool   `json:"diskEncryption"`
	NoSubnet               bool   `json:"noSubnet"`
	PublicServiceEndpoint  bool   `json:"publicServiceEndpoint"`
	PrivateServiceEndpoint bool   `json:"privateSeviceEndpoint"`
	PodSubnet              string `json:"podSubnet"`
	ServiceSubnet          string `json:"serviceSubnet"`
	OperatingSystem        string `json:"operatingSystem"`
	DisableAutoUpdate      bool   `json:"disableAutoUpdate"`
	PoolName               string `json:"defaultWorkerPoolName"`
	Entitlement            string `json:"defaultWorkerPoolEntitlement"`
}

// clusterRef and poolRef are how the v2 calls name their target.
type clusterRef struct {
	Cluster string `json:"cluster"`
}

func (r clusterRef) clusterName() string { return r.Cluster }

type poolRef struct {
	clusterRef
	Pool string `json:"workerpool"`
}

type actionRequest struct {
	Action  string `json:"action"`
	Version string `json:"version"`
	Force   bool   `json:"force"`
}

type updateMasterRequest struct {
	clusterRef
	Version string `json:"version"`
	Force   bool   `json:"force"`
}

type enableKMSRequest struct {
	clusterRef
	InstanceID      string `json:"instance_id"`
	KeyID           string `json:"crk_id"`
	PrivateEndpoint bool   `json:"private_endpoint"`
	AccountID       string `json:"account_id"`
}

type outboundProtectionRequest struct {
	clusterRef
	Operation string `json:"operation"`
}

type secureByDefaultRequest struct {
	clusterRef
	DisableOutboundTrafficProtection bool `json:"disableOutboundTrafficProtection"`
}

type autoUpdateRequest struct {
	clusterRef
	AutoUpdate bool `json:"autoUpdate"`
}

type kubeconfigRequest struct {
	clusterRef
	Format       string `json:"format"`
	Admin        bool   `json:"admin"`
	EndpointType string `json:"endpointType"`
}

type replaceWorkerRequest struct {
	clusterRef
	WorkerID string `json:"workerID"`
	Update   bool   `json:"update"`
}

type createVPCPoolRequest struct {
	clusterRef
	vpcPoolFields
	HostPool         string   `json:"hostPool"`
	Entitlement      string   `json:"entitlement"`
	SecurityGroupIDs []string `json:"securityGroupIDs"`
}

type createClassicPoolRequest struct {
	Name            string              `json:"name"`
	MachineType     string              `json:"machineType"`
	SizePerZone     int                 `json:"sizePerZone"`
	Isolation       string              `json:"isolation"`
	DiskEncryption  bool                `json:"diskEncryption"`
	Labels          map[string]string   `json:"labels"`
	OperatingSystem string              `json:"operatingSystem"`
	Entitlement     string              `json:"entitlement"`
	Zones           []classicZoneFields `json:"zones"`
}

type classicZoneFields struct {
	ID          string `json:"id"`
	PrivateVLAN string `json:"privateVlan"`
	PublicVLAN  string `json:"publicVlan"`
}

type resizePoolRequest struct {
	poolRef
	Size *int `json:"size"`
}

type patchPoolRequest struct {
	State       string `json:"state"`
	SizePerZone *int   `json:"sizePerZone"`
}

type addVPCZoneRequest struct {
	clusterRef
	vpcZoneFields
	Pool string `json:"workerPoolID"`
}

type removeZoneRequest struct {
	poolRef
	Zone string `json:"zone"`
}

type labelsRequest struct {
	poolRef
	Labels map[string]string `json:"labels"`
}

type taintsRequest struct {
	poolRef
	Taints map[string]string `json:"taints"`
}

type operatingSystemRequest struct {
	clusterRef
	Pool            string `json:"workerPool"`
	OperatingSystem string `json:"operatingSystem"`
}

type graphQLRequest struct {
	Query         string `json:"query"`
	OperationName string `json:"operationName"`
	Variables     struct {
		Input struct {
			ID string `json:"id"`
		} `json:"input"`
	} `json:"variables"`
}

type tagRequest struct {
	Resources []struct {
		ID   string `json:"resource_id"`
		Type string `json:"resource_type"`
	} `json:"resources"`
	TagNames []string `json:"tag_names"`
}

type searchRequest struct {
	Query  string   `json:"query"`
	Fields []string `json:"fields"`
}
