#!/usr/bin/env bash
# Runs the real agents in a network namespace that has nothing but loopback. Needs Linux and iproute2.
set -euo pipefail
cd "$(dirname "$0")/../.."

isolate=(unshare --net)
[ "$(id -u)" = 0 ] || isolate+=(--map-root-user)
PATH="$PATH:/usr/sbin:/sbin" exec "${isolate[@]}" sh -c 'ip link set lo up && exec npx vitest run --project "${SUITE:-agents}" "$@"' -- "$@"
