#!/bin/sh
# Installs the system packages that xmlgate needs and this machine lacks. It says what it installs first.
#
#   scripts/setup.sh          for building
#   scripts/setup.sh test     for the tests too; or, in place of test, browser, saxon, saxon-12, postgres, mariadb,
#                             queue, queue-4, spark, python, bench, jing or conformance
#
# Saxon 12 and RabbitMQ 4 come from conda-forge, and go into the folder conda of Cargo's target folder.
set -eu

has() { command -v "$1" >/dev/null 2>&1; }
fail() { echo "setup: $*" >&2; exit 1; }
as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    elif has sudo; then
        sudo "$@"
    else
        fail "there is no sudo; run this as root, then try again: $*"
    fi
}

missing=""
# need PACKAGE PROBE...: the package is missing if the probe fails.
need() {
    package=$1
    shift
    "$@" >/dev/null 2>&1 || missing="$missing $package"
}
has_deb() { dpkg-query -W -f '${Status}' "$1" | grep -q 'ok installed'; }
has_chromium() { has "${CHROMIUM:-chromium}" || has chromium-browser || has google-chrome; }
has_firefox() { has "${FIREFOX:-firefox-esr}" || has firefox; }
has_postgres() { has initdb || ls /usr/lib/postgresql/*/bin/initdb; }
has_mariadb() { has mariadb-install-db; }
has_libxml2() { pkg-config --exists libxml-2.0; }
has_libxslt() { pkg-config --exists libexslt; }
has_rabbitmq() { [ -x "${RABBITMQ_SERVER:-/usr/lib/rabbitmq/bin/rabbitmq-server}" ]; }
has_saxon() { [ -f "${XMLGATE_SAXON:-/usr/share/java/Saxon-HE.jar}" ]; }

# from_conda_forge FOLDER VERSIONED-PACKAGE OPTION...
from_conda_forge() {
    prefix=${CARGO_TARGET_DIR:-$(cd "$(dirname "$0")/.." && pwd)/target}/conda/$1
    package=$2
    shift 2
    # The mark is made last, so an install that was cut short is done again.
    [ ! -f "$prefix/installed-$package" ] || return 0
    has micromamba || fail "these tests need $package from conda-forge, and micromamba is missing to install it;" \
        "put micromamba on the PATH (its manual says how, or run: brew install micromamba), then try again"
    echo "setup: installing $package from conda-forge into $prefix"
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" "$package"
    : >"$prefix/installed-$package"
}

has cargo || fail "Rust 1.95 or later is needed; install it from https://rustup.rs, then try again"
goal=${1:-build}

if [ "$(uname)" = Darwin ]; then
    xcode-select -p >/dev/null 2>&1 || fail "the compiler and libclang are missing; run: xcode-select --install"
    has brew || fail "Homebrew is needed for libxml2; install it from https://brew.sh, then try again"
    need pkgconf has pkg-config
    need libxml2 brew list libxml2
    [ "$goal" != postgres ] || need postgresql has_postgres
    need libxslt brew list libxslt
    # shellcheck disable=SC2086 # a list of words
    install_missing() { brew install $missing; }
elif has apt-get; then
    need build-essential has cc
    need pkg-config has pkg-config
    need libxml2-dev has_libxml2
    need libxslt1-dev has_libxslt
    need libclang-dev has_deb libclang-dev
    if [ "$goal" != build ]; then
        need libxml2-utils has xmllint
        need python3 has python3
    fi
    [ "$goal" != test ] || need strace has strace
    [ "$goal" != saxon-12 ] || need default-jre-headless has java
    [ "$goal" != queue-4 ] || { need openssl has openssl; need procps has pgrep; }
    [ "$goal" != saxon ] || { need default-jre-headless has java; need libsaxonhe-java has_saxon; }
    [ "$goal" != queue ] || { need rabbitmq-server has_rabbitmq; need openssl has openssl; need procps has pgrep; }
    [ "$goal" != spark ] || need default-jre-headless has java
    [ "$goal" != python ] || need python3-venv python3 -m ensurepip --version
    [ "$goal" != jing ] || need jing has jing
    [ "$goal" != bench ] || need time test -x /usr/bin/time
    [ "$goal" != browser ] || { need chromium has_chromium; need firefox-esr has_firefox; }
    [ "$goal" != conformance ] || need python3-jsonschema has jsonschema
    [ "$goal" != postgres ] || { need postgresql has_postgres; need openssl has openssl; }
    [ "$goal" != mariadb ] || for package in mariadb-server-core mariadb-client-core odbc-mariadb libodbc2; do
        need "$package" has_deb "$package"
    done
    # shellcheck disable=SC2086 # a list of words
    install_missing() {
        # One source that cannot be reached fails the update, though the packages may well be found.
        as_root apt-get update -qq || echo "setup: apt-get update failed; trying the package lists that are there" >&2
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
    }
elif has dnf; then
    need gcc has cc
    need pkgconf-pkg-config has pkg-config
    need libxml2-devel has_libxml2
    need libxslt-devel has_libxslt
    need clang-devel rpm -q clang-devel
    if [ "$goal" != build ]; then
        need libxml2 has xmllint
        need python3 has python3
    fi
    [ "$goal" != test ] || need strace has strace
    [ "$goal" != bench ] || need time test -x /usr/bin/time
    [ "$goal" != browser ] || { need chromium has_chromium; need firefox has_firefox; }
    [ "$goal" != conformance ] || need python3-jsonschema has jsonschema
    [ "$goal" != postgres ] || { need postgresql-server has_postgres; need openssl has openssl; }
    [ "$goal" != mariadb ] || { need mariadb-server has_mariadb; need mariadb-connector-odbc rpm -q mariadb-connector-odbc; }
    # shellcheck disable=SC2086 # a list of words
    install_missing() { as_root dnf install -y $missing; }
else
    has_libxslt 2>/dev/null || fail "install a C compiler, pkg-config, libclang, xmllint, and libxml2 and libxslt with headers"
fi

if [ -n "$missing" ]; then
    echo "setup: installing the missing system packages:$missing"
    install_missing
fi
[ "$goal" != saxon ] || has_saxon || fail "install a JDK, and name the jar of Saxon-HE in XMLGATE_SAXON"
[ "$goal" != mariadb ] || has_mariadb || fail "install MariaDB, its ODBC driver and unixODBC"
[ "$goal" != queue ] || has_rabbitmq || fail "install RabbitMQ, and name its start script in RABBITMQ_SERVER"
# The system's Java runs it, so conda-forge's is left out.
[ "$goal" != saxon-12 ] || from_conda_forge saxon-12 saxon-he=12 --no-deps
[ "$goal" != queue-4 ] || from_conda_forge rabbitmq-4 rabbitmq-server=4
