#!/usr/bin/env bash
# Runs a command beside a PostgreSQL server of its own, on loopback, from Debian's packages or from the PATH.
set -euo pipefail

PATH="$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1):$PATH"
command -v pg_ctl >/dev/null || { echo "PostgreSQL is not installed: apt-get install postgresql" >&2; exit 1; }
folder="$(mktemp -d)"
port="$(node -e 'const s = require("net").createServer().listen(0, "127.0.0.1", () => { console.log(String(s.address().port)); s.close(); })')"

# The server refuses to run as root.
as_owner=""
if [ "$(id -u)" = 0 ]; then
  chown postgres "$folder"
  as_owner="setpriv --reuid postgres --regid postgres --init-groups"
fi
export TEST_PG_CTL="env -C $folder $as_owner $(command -v pg_ctl) --silent -D $folder/data -l $folder/log"
export TEST_PG_URL="postgres://leantail@127.0.0.1:$port/postgres"
trap '$TEST_PG_CTL stop -m immediate || true; rm -rf "$folder"' EXIT

$TEST_PG_CTL initdb -o "--username leantail --auth trust --encoding UTF8 --locale C.UTF-8 --no-sync" >/dev/null
printf "port = %s\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n" "$port" >>"$folder/data/postgresql.conf"
$TEST_PG_CTL start
"$@"
