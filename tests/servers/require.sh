#!/bin/sh
# Makes sure that the machine has what the database plug-ins and the tests need.
# Installs what is missing if apt-get can be run as root; otherwise says what to install, and fails.
set -eu
PATH="$PATH:/usr/sbin:/usr/libexec"

has() {
    command -v "$1" >/dev/null 2>&1
}

has_postgres() {
    for program in /usr/lib/postgresql/*/bin/initdb initdb; do
        if has "$program"; then return 0; fi
    done
    return 1
}

has_library() {
    pkg-config --exists "$1" 2>/dev/null
}

has_odbc_driver() {
    odbcinst -q -d -n "$1" >/dev/null 2>&1
}

missing_packages() {
    # It brings the sanitizers' libraries too.
    has c++ || echo g++
    has pkg-config || echo pkg-config
    has_library openssl || echo libssl-dev
    has_library odbc || echo unixodbc-dev
    has xmllint || echo libxml2-utils
    has xmlschema-validate || echo python3-xmlschema
    has openssl || echo openssl
    has sqlite3 || echo sqlite3
    has_postgres || echo postgresql
    has mariadbd || echo mariadb-server
    has mariadb || echo mariadb-client
    has isql || echo unixodbc
    has odbcinst || echo odbcinst
    has_odbc_driver "PostgreSQL Unicode" || echo odbc-postgresql
    has_odbc_driver "MariaDB Unicode" || echo odbc-mariadb
    has_odbc_driver SQLite3 || echo libsqliteodbc
    has npm || echo npm
    has "${CHROMIUM:-chromium}" || echo chromium
    fc-list 'Noto Sans CJK SC' 2>/dev/null | grep -q . || echo fontconfig fonts-noto-cjk
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi
}

missing=$(missing_packages | xargs)
if [ -n "$missing" ] && has apt-get && as_root true 2>/dev/null; then
    echo "Installing for the tests: $missing" >&2
    # A source that cannot be reached need not be one that has these packages.
    as_root apt-get update -qq || true
    # shellcheck disable=SC2086 # Each package is a word of its own.
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing || true
    missing=$(missing_packages | xargs)
fi

if [ -n "$missing" ]; then
    cat >&2 <<END
The database plug-ins and the tests need more packages. On Debian or Ubuntu, run:

    sudo apt-get install $missing

Elsewhere, install their equivalents. The ODBC drivers must be registered in odbcinst.ini as
"PostgreSQL Unicode", "MariaDB Unicode" and "SQLite3". No server needs to be running.
END
    exit 1
fi
