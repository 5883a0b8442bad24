package ibm

import (
	"regexp"
	"strings"
)

// place is a region with its city and the prefix of its classic data centers.
type place struct{ region, city, metro string }

var places = []place{
	{"us-south", "Dallas", "dal"}, {"us-south", "San Jose", "sjc"},
	{"us-east", "Washington DC", "wdc"}, {"ca-tor", "Toronto", "tor"}, {"ca-mon", "Montreal", "mon"},
	{"br-sao", "Sao Paulo", "sao"}, {"eu-gb", "London", "lon"}, {"eu-es", "Madrid", "mad"},
	{"eu-de", "Frankfurt", "fra"}, {"eu-de", "Amsterdam", "ams"}, {"eu-de", "Paris", "par"}, {"eu-de", "Milan", "mil"},
	{"jp-tok", "Tokyo", "tok"}, {"jp-tok", "Singapore", "sng"}, {"jp-osa", "Osaka", "osa"},
	{"in-che", "Chennai", "che"}, {"au-syd", "Sydney", "syd"},
}

var (
	vpcZoneName     = regexp.MustCompile(`^([a-z]{2}-[a-z]+)-\d$`)
	classicZoneName = regexp.MustCompile(`^([a-z]{3})\d\d$`)
)

// locate finds the place of a zone such as eu-de-1 (VPC) or fra02 (classic). Any well-formed name exists.
func locate(zone string, classic bool) (place, error) {
	pattern := vpcZoneName
	if classic {
		pattern = classicZoneName
	}
	m := pattern.FindStringSubmatch(zone)
	if m == nil {
		return place{}, badRequest("The zone '%s' is not valid. To list the zones, run 'ibmcloud ks zone ls'.", zone)
	}
	for _, p := range places {
		if p.region == m[1] || p.metro == m[1] {
			return p, nil
		}
	}
	if classic {
		return place{"us-south", strings.ToUpper(m[1]), m[1]}, nil
	}
	return place{m[1], m[1], m[1][3:]}, nil
}
