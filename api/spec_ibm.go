package api

// IBMSpec holds the settings that only IBM Cloud clusters have.
type IBMSpec struct {
	Infrastructure            string   `json:"infrastructure,omitzero" enum:"vpc,classic" doc:"The kind of cluster. Default vpc when vpcId is given, else classic."`
	VPCID                     string   `json:"vpcId,omitzero" doc:"VPC: the VPC's id."`
	ResourceGroupID           string   `json:"resourceGroupId,omitzero" doc:"The resource group's id. Default the account's."`
	PodSubnet                 CIDR     `json:"podSubnet,omitzero" doc:"The pods' address range."`
	ServiceSubnet             CIDR     `json:"serviceSubnet,omitzero" doc:"The services' address range."`
	COSInstanceCRN            string   `json:"cosInstanceCrn,omitzero" doc:"VPC OpenShift: the Object Storage instance for the image registry."`
	SecurityGroups            []string `json:"securityGroups,omitzero" doc:"VPC: the workers' security groups."`
	KMS                       *IBMKMS  `json:"kms,omitzero" doc:"Encryption of the cluster's secrets. It can't be turned off again."`
	ImageSecurity             *bool    `json:"imageSecurity,omitzero" doc:"Enforce image security."`
	OutboundTrafficProtection *bool    `json:"outboundTrafficProtection,omitzero" doc:"VPC: block the workers' outgoing public traffic. Default true."`
	Tags                      []string `json:"tags,omitzero" pattern:"^[A-Za-z0-9 :_.-]{1,128}$" hint:"1 to 128 letters, digits, spaces and : _ . -" doc:"All the cluster's tags, apart from the account's default tags. Letter case is ignored."`
	WaitTill                  string   `json:"waitTill,omitzero" enum:"MasterNodeReady,OneWorkerNodeReady,IngressReady,Normal" doc:"The stage at which a creation counts as done. By default all workers are ready and, on VPC, so is ingress."`
}

// IBMKMS names the root key that encrypts a cluster's secrets.
type IBMKMS struct {
	Enabled         *bool  `json:"enabled,omitzero" doc:"Whether secrets are encrypted. Giving a key turns it on."`
	InstanceID      string `json:"instanceId,omitzero" doc:"The key management instance."`
	RootKeyID       string `json:"rootKeyId,omitzero" doc:"The root key."`
	PrivateEndpoint *bool  `json:"privateEndpoint,omitzero" doc:"Reach the instance through its private endpoint."`
	AccountID       string `json:"accountId,omitzero" doc:"The account that owns the instance, if it is another."`
}

// IBMPool holds the settings that only IBM Cloud pools have.
type IBMPool struct {
	OperatingSystem  string         `json:"operatingSystem,omitzero" doc:"The workers' operating system. A change reaches each worker at its next upgrade or patch."`
	SecondaryStorage string         `json:"secondaryStorage,omitzero" doc:"VPC: the secondary storage option."`
	HostPoolID       string         `json:"hostPoolId,omitzero" doc:"VPC: the dedicated host pool."`
	Entitlement      string         `json:"entitlement,omitzero" doc:"The OpenShift entitlement, such as cloud_pak."`
	BootVolumeKey    *IBMBootVolume `json:"bootVolumeKey,omitzero" doc:"VPC: the key that encrypts the workers' boot volumes."`
	Isolation        string         `json:"isolation,omitzero" enum:"shared,dedicated" doc:"Classic: whether hardware is shared. Default shared."`
	DiskEncryption   *bool          `json:"diskEncryption,omitzero" doc:"Classic: encrypt the workers' disks. Default true."`
}

// IBMBootVolume names the root key that encrypts boot volumes.
type IBMBootVolume struct {
	InstanceID string `json:"instanceId" required:"true" doc:"The key management instance."`
	RootKeyID  string `json:"rootKeyId" required:"true" doc:"The root key."`
	AccountID  string `json:"accountId,omitzero" doc:"The account that owns the instance, if it is another."`
}
