#!/usr/bin/env bash
# Installs OpenClaw, and the Node that it needs, from conda-forge with micromamba.
set -euo pipefail
into="$(cd "$(dirname "$0")/../.." && pwd)/node_modules/.cache/openclaw"

[ -x "$into/node/bin/node" ] || micromamba create -q -y -p "$into/node" -c conda-forge "nodejs>=24.16,<25"
PATH="$into/node/bin:$PATH" npm install --prefix "$into" --no-audit --no-fund openclaw@2026.9.6
