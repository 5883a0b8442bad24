#!/bin/sh
# Creates Slipway's namespace and search attributes on a self-hosted Temporal. It is safe to repeat.
# TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE and the temporal CLI's other settings lead to it.
set -eu
namespace=${TEMPORAL_NAMESPACE:-default}

# The server takes a while to start, and then to notice a new namespace.
persist() {
	tries=60
	until "$@"; do
		tries=$((tries - 1))
		[ $tries -gt 0 ] || exit 1
		sleep 2
	done
}

create_namespace() {
	temporal operator namespace describe --namespace "$namespace" >/dev/null 2>&1 ||
		temporal operator namespace create --namespace "$namespace" --retention 30d
}

persist create_namespace
persist temporal operator search-attribute create --namespace "$namespace" \
	--name SlipwayAccount --type Keyword --name SlipwayCloud --type Keyword \
	--name SlipwayCluster --type Keyword --name SlipwayState --type Keyword
