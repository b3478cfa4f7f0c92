#!/usr/bin/env bash
# Runs ruff on all Python, and mypy on the plug-in. It installs both under node_modules.
set -euo pipefail
cd "$(dirname "$0")/../.."

tools=node_modules/.cache/python
[ -x $tools/bin/mypy ] || { python3 -m venv $tools && $tools/bin/pip install -q ruff==0.16.9 mypy==2.4.0; }
$tools/bin/ruff check --no-cache --line-length 120 --select E,F,I,B,UP,SIM src test/hermes
$tools/bin/ruff format --no-cache --line-length 120 --check src/hermes/plugin/*.py test/hermes/*.py
$tools/bin/mypy --strict --ignore-missing-imports --python-version 3.11 --cache-dir $tools/mypy src/hermes/plugin
