#!/usr/bin/env bash
# Unpacks Debian's PgBouncer, with the libraries that this machine lacks. To install it would start a service.
set -euo pipefail
into="$(cd "$(dirname "$0")/../.." && pwd)/node_modules/.cache/pgbouncer"
if PATH="$PATH:/usr/sbin:$into/usr/sbin" command -v pgbouncer >/dev/null; then exit; fi

mkdir -p "$into"
cd "$into"
apt-get --simulate --no-install-recommends install pgbouncer | awk '/^Inst / { print $2 }' | xargs apt-get -qq download
for package in *.deb; do dpkg --extract "$package" .; done
