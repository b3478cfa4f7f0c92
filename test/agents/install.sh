#!/usr/bin/env bash
set -euo pipefail

# `npm ci` would insist that the lock file list opencode's binary for every platform.
npm install --prefix "$(dirname "$0")" --no-save --no-audit --no-fund
