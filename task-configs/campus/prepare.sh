#!/bin/sh
# Usage: prepare.sh FLOWGATE FOLDER
# Copies this example into FOLDER, makes up its data, decides on its subscriptions, and syncs everything once.
# A folder that is ready is left as it is.
set -eu

flowgate=${1:?give the flowgate command}
folder=${2:?give the folder to make}
example=$(dirname "$0")
[ ! -e "$folder/out/ready" ] || exit 0

mkdir -p "$folder"
cp -R "$example"/*.xml "$example/tasks" "$example/inbox" "$folder"

decide() {
    "$flowgate" exchange "$1" "$folder/exchange.xml" "$2" "$3" --by demo --note "$4"
}
decide approve staff library "Borrowing rights"
decide approve staff teaching "排课"
decide approve students library "Čtenářské průkazy"
decide approve students cards "制卡"
decide approve students teaching "选课"
decide approve grades registry "Výpisy známek"
decide approve meals cards "Charging for meals"
decide revoke grades library "The library has no use for grades"
decide request staff cards "Credit limits by salary"

"$flowgate" run --quiet "$folder/make-systems.xml"
"$flowgate" run --quiet "$folder/exchange.xml"
touch "$folder/out/ready"
