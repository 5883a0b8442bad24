package account

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"example.com/slipway/api"
)

// FromEnvironment makes the accounts ovh, ionos and ibm from the variables that the vendors' own tools read.
// A cloud has an account if any of its credentials is set.
func FromEnvironment() (Config, error) {
	var faults api.Faults
	config := Config{Accounts: map[string]Entry{}}
	for _, entry := range []Entry{ovhFromEnvironment(), ionosFromEnvironment(), ibmFromEnvironment(&faults)} {
		if len(entry.Credentials.given(nil)) == 0 {
			continue
		}
		config.Accounts[string(entry.Cloud)] = entry
		for _, variable := range unhonoured[entry.Cloud] {
			if os.Getenv(variable) != "" {
				faults.Add(variable, "Slipway can't honour this variable; unset it, or describe the account in a file for --config")
			}
		}
	}
	if len(config.Accounts) == 0 {
		return Config{}, errors.New("no cloud account: give --config FILE, or set a vendor's credentials, " +
			"such as OVH_APPLICATION_KEY, IONOS_TOKEN or IC_API_KEY")
	}
	config.Validate(&faults)
	return config, faults.Err()
}

// unhonoured lists the variables by which the vendors' tools go elsewhere or as someone else. To ignore one
// would send requests where its owner did not mean them to go.
var unhonoured = map[api.Cloud][]string{
	api.IONOS: {"IONOS_PINNED_CERT"},
	api.IBM: {
		"IBMCLOUD_CS_API_ENDPOINT", "IBMCLOUD_IAM_API_ENDPOINT", "IBMCLOUD_GT_API_ENDPOINT", "IBMCLOUD_GS_API_ENDPOINT",
		"IBMCLOUD_IS_NG_API_ENDPOINT", "IC_ENDPOINTS_FILE_PATH", "IBMCLOUD_ENDPOINTS_FILE_PATH",
		"IC_IAM_PROFILE_ID", "IBMCLOUD_IAM_PROFILE_ID",
	},
}

func ovhFromEnvironment() Entry {
	return Entry{
		Cloud: api.OVH, Project: os.Getenv("OVH_CLOUD_PROJECT_SERVICE"), Endpoint: os.Getenv("OVH_ENDPOINT"),
		Credentials: Credentials{
			ApplicationKey:    ifSet("OVH_APPLICATION_KEY"),
			ApplicationSecret: ifSet("OVH_APPLICATION_SECRET"),
			ConsumerKey:       ifSet("OVH_CONSUMER_KEY"),
			ClientID:          ifSet("OVH_CLIENT_ID"),
			ClientSecret:      ifSet("OVH_CLIENT_SECRET"),
			Token:             ifSet("OVH_ACCESS_TOKEN"),
		},
	}
}

// ionosFromEnvironment follows IONOS's tools: a token wins over a password, and no scheme means https.
func ionosFromEnvironment() Entry {
	entry := Entry{
		Cloud: api.IONOS, Project: os.Getenv("IONOS_CONTRACT_NUMBER"), Endpoint: os.Getenv("IONOS_API_URL"),
		Credentials: Credentials{Token: ifSet("IONOS_TOKEN")},
	}
	if entry.Credentials.Token == nil {
		entry.Credentials = Credentials{Username: ifSet("IONOS_USERNAME"), Password: ifSet("IONOS_PASSWORD")}
	}
	if entry.Endpoint != "" && !strings.Contains(entry.Endpoint, "://") {
		entry.Endpoint = "https://" + entry.Endpoint
	}
	return entry
}

func ibmFromEnvironment(faults *api.Faults) Entry {
	setting := func(name string) string { return cmp.Or(os.Getenv("IC_"+name), os.Getenv("IBMCLOUD_"+name)) }
	entry := Entry{
		Cloud: api.IBM, Project: setting("RESOURCE_GROUP"),
		Credentials: Credentials{APIKey: cmp.Or(ifSet("IC_API_KEY"), ifSet("IBMCLOUD_API_KEY"))},
	}
	switch visibility := setting("VISIBILITY"); {
	case visibility == "private":
		entry.Endpoint = "private." + cmp.Or(setting("REGION"), "us-south")
	case visibility != "" && visibility != "public" && entry.Credentials.APIKey != nil:
		faults.Add("IC_VISIBILITY", "%q is neither public nor private", visibility)
	}
	for tag := range strings.SplitSeq(os.Getenv("IC_ENV_TAGS"), ",") {
		if tag = strings.TrimSpace(tag); tag != "" {
			entry.DefaultTags = append(entry.DefaultTags, tag)
		}
	}
	return entry
}

func ifSet(variable string) *Source {
	if os.Getenv(variable) == "" {
		return nil
	}
	return &Source{Env: variable}
}
