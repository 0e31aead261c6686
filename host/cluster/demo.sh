#!/bin/sh
# Loads a file into SQLite in parts, on three agents, and kills one of them on the way. `make cluster-demo` calls it.
# Usage: demo.sh BUILD-FOLDER
set -eu

servers=$(cd "$(dirname "$0")/../../tests/servers" && pwd)
PATH="$(cd "$1" && pwd):$PATH"
rows=300000
"$servers/conda.sh" temporal temporalio-cli >/dev/null

work=$(mktemp -d)
processes=
stop_all() {
    # shellcheck disable=SC2086 # Each id is a word of its own.
    kill -s KILL $processes 2>/dev/null || true
    wait
    rm -rf "$work"
}
trap stop_all EXIT
trap 'exit 130' INT TERM
mkdir "$work/data" "$work/temp"
cd "$work/data"

# Runs a command in the background, with its log in a file of this name.
start() {
    log=$work/$1.log
    shift
    "$@" >"$log" 2>&1 &
    last=$!
    processes="$processes $last"
}

# Waits until a log holds a phrase, and fails if the process has ended first.
wait_for() {
    until grep -qs "$2" "$work/$1.log"; do
        kill -0 "$3" 2>/dev/null || { cat "$work/$1.log" >&2; return 1; }
        sleep 0.1
    done
}

for name in $(env | sed -n 's/^\(TEMPORAL_[A-Z_]*\)=.*/\1/p'); do unset "$name"; done
port=$((20000 + $$ % 10000))
export TEMPORAL_ADDRESS="127.0.0.1:$port" TEMPORAL_CONFIG_FILE=/dev/null FLOWGATE_POOL=demo TMPDIR="$work/temp"
echo "== Starting Temporal's development server on $TEMPORAL_ADDRESS, and three agents"
start temporal "$servers/temporal.sh" "$port"
wait_for temporal "Server: .*:$port" "$last"
for agent in one two three; do
    start "$agent" flowgate-cluster agent --name "$agent" --slots 1
    wait_for "$agent" "has joined" "$last"
done
victim=$last

cat >make.xml <<END
<task>
  <reader id="numbers" type="generate" count="$rows"/>
  <writer id="file" type="csv" from="numbers" path="numbers.csv"/>
</task>
END
cat >load.xml <<'END'
<task name="load">
  <connection id="store" url="sqlite:store.db"/>
  <reader id="file" type="csv" path="numbers.csv" rate="15000">
    <schema><field name="n" type="int64"/></schema>
  </reader>
  <writer id="table" type="sqlite" from="file" connection="store" table="numbers" create="true"/>
</task>
END
flowgate run make.xml --quiet

echo "== Loading $rows rows in 6 parts"
start submit flowgate-cluster submit load.xml --id load --partitions 6 --heartbeat-timeout 5s
submitter=$last
wait_for submit "part [0-9]* is running on three" "$submitter"
kill -s KILL "$victim"
flowgate-cluster status load
echo "== Agent three has had kill -9, in the middle of its part"
status=0
wait "$submitter" || status=$?
cat "$work/submit.log"
[ "$status" = 0 ]

echo "== Checking the table"
query="select count(*) as total, count(distinct n) as different, max(n) as last from numbers"
found=$(flowgate copy sqlite:store.db - --query "$query" --quiet | tail -n 1)
left=$(find . -mindepth 1 ! -name '*.xml' ! -name numbers.csv ! -name store.db)
if [ "$found" != "$rows,$rows,$((rows - 1))" ] || [ -n "$left" ]; then
    echo "Wrong: the rows, different rows and last row are $found, and this is left over: $left" >&2
    exit 1
fi
echo "Each of the $rows rows is there exactly once, and no staged data is left."
