#!/bin/sh
# Becomes Temporal's development server, on loopback.
# Usage: temporal.sh PORT [FLAG]...
set -eu

temporal=$("$(dirname "$0")/conda.sh" temporal temporalio-cli)
port=$1
shift
exec "$temporal" server start-dev --ip 127.0.0.1 --port "$port" --headless --log-level error \
    --disable-config-env --disable-config-file --dynamic-config-value frontend.enableServerVersionCheck=false "$@"
