#!/bin/sh
# The main job against the simulated clouds: provision a cluster of each kind, upgrade it two minors,
# take the classic one private and delete them all. It uses free ports and a folder that it removes.
set -eu
cd "$(dirname "$0")/.."
work=$(mktemp -d)
bin/slipway-dev --data "$work/data" --speed "${SPEED:-1200}" --temporal-port 0 --ui-port 0 --sim-port 0 >"$work/dev.log" 2>&1 &
dev=$!
trap 'kill $dev 2>/dev/null; wait; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

until ready=$(grep '^ready' "$work/dev.log"); do
	kill -0 $dev 2>/dev/null || { cat "$work/dev.log" >&2; exit 1; }
	sleep 0.2
done
address() { echo "$ready" | sed "s/.* $1=\([^ ]*\).*/\1/"; }

# The demo talks to its own Temporal, whatever the environment or a profile says.
for variable in $(env | sed -n 's/^\(TEMPORAL_[A-Z_]*\)=.*/\1/p'); do unset "$variable"; done
TEMPORAL_ADDRESS=$(address temporal) SLIPWAY_UI_URL=$(address ui) TEMPORAL_CONFIG_FILE="$work/none.toml"
export TEMPORAL_ADDRESS SLIPWAY_UI_URL TEMPORAL_CONFIG_FILE
echo "Watch it in the Temporal UI at $SLIPWAY_UI_URL"

journey() {
	bin/slipway provision -f "examples/$1/provision.json" &&
		bin/slipway upgrade -f "examples/$1/upgrade.json" &&
		{ [ "$1" != ibm-classic ] || bin/slipway endpoints -f "examples/$1/go-private.json"; } &&
		bin/slipway delete -f "examples/$1/delete.json" &&
		touch "$work/$1.done"
}

kinds="ovh ionos ibm-vpc ibm-classic"
journeys=
for kind in $kinds; do
	journey "$kind" 2>&1 | while IFS= read -r line; do printf '%-11s | %s\n' "$kind" "$line"; done &
	journeys="$journeys $!"
done
# shellcheck disable=SC2086 # a list of process ids
wait $journeys

for kind in $kinds; do
	[ -e "$work/$kind.done" ] || { echo "The $kind journey failed." >&2; exit 1; }
done
echo "All four clusters were provisioned, upgraded and deleted."
