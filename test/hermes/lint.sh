#!/usr/bin/env bash
# Runs ruff on all Python, and mypy on the plug-in. Where either is missing, micromamba installs both from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/../.."

tools="$PWD/node_modules/.cache/python"
PATH="$PATH:$tools/bin"
ruff --version >/dev/null 2>&1 && mypy --version >/dev/null 2>&1 || micromamba create -q -y -p "$tools" -c conda-forge ruff mypy
ruff check --no-cache --line-length 120 --select E,F,I,B,UP,SIM src test/hermes
mypy --strict --ignore-missing-imports --python-version 3.11 --cache-dir "$tools-mypy" src/agents/hermes/plugin
