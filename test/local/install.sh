#!/usr/bin/env bash
# Installs llama.cpp and Ollama from conda-forge with micromamba, unless LOCAL_SERVERS names a folder that has them.
set -euo pipefail
into="${LOCAL_SERVERS:-$(cd "$(dirname "$0")/../.." && pwd)/node_modules/.cache/local-servers}"

[ -x "$into/llama.cpp/bin/llama-server" ] || micromamba create -q -y -p "$into/llama.cpp" -c conda-forge "llama.cpp=9222=cpu*"
[ -x "$into/ollama/bin/ollama" ] || micromamba create -q -y -p "$into/ollama" -c conda-forge "ollama=0.24.0=cpu*"
