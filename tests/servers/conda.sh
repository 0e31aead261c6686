#!/bin/sh
# Prints the path of a program. If the PATH lacks it, it is installed from conda-forge into the build folder.
# Usage: conda.sh PROGRAM PACKAGE
set -eu
PATH="$PATH:/usr/sbin"

command -v "$1" && exit
prefix=${CARGO_TARGET_DIR:-$(cd "$(dirname "$0")/../.." && pwd)/target}/conda/$2
if [ ! -x "$prefix/bin/$1" ]; then
    if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "$1 is missing. Put it on the PATH, or install micromamba so that conda-forge's $2 can be fetched." >&2
        exit 1
    fi
    echo "Installing $2 from conda-forge into $prefix" >&2
    "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$2" >&2
fi
realpath "$prefix/bin/$1"
