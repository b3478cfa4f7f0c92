#!/usr/bin/env bash
# Installs the real agents, then runs them in a network namespace that has nothing but loopback. Needs Linux and iproute2.
set -euo pipefail
cd "$(dirname "$0")/../.."

[ test/agents/node_modules/.package-lock.json -nt test/agents/package-lock.json ] || npm ci --prefix test/agents
npx tsdown --log-level error

isolate=(unshare --net)
[ "$(id -u)" = 0 ] || isolate+=(--map-root-user)
PATH="$PATH:/usr/sbin:/sbin" exec "${isolate[@]}" sh -c 'ip link set lo up && exec npx vitest run --config test/agents/vitest.config.ts "$@"' -- "$@"
