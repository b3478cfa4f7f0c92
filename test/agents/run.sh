#!/usr/bin/env bash
# Installs the real agents, then runs them in a network namespace that has nothing but loopback. Needs Linux and iproute2.
set -euo pipefail
cd "$(dirname "$0")/../.."

# `npm ci` would insist that the lock file list opencode's binary for every platform.
npm install --prefix test/agents --no-save --no-audit --no-fund

isolate=(unshare --net)
[ "$(id -u)" = 0 ] || isolate+=(--map-root-user)
PATH="$PATH:/usr/sbin:/sbin" exec "${isolate[@]}" sh -c 'ip link set lo up && exec npx vitest run --project agents "$@"' -- "$@"
