#!/bin/sh
# Gathers the licence texts of all that a wheel carries into the folder $1: the shared libraries, from the packages
# that installed them, and the Rust crates. It fails if a library has none.
set -eu
out=${1:?name the folder to write into}
mkdir -p "$out"
out=$(cd "$out" && pwd)
rm -f "$out"/lib*.txt
cd "$(dirname "$0")/.."
is_licence='(licen[cs]e|copying|copyright|notice)[^/]*$'

# libexslt and all that it loads, which is libxslt, libxml2 and theirs. Every system has the rest, so no wheel does.
libraries() {
    folder=$(pkg-config --variable=libdir libexslt)
    if [ "$(uname)" = Darwin ]; then
        with_needs "$folder/libexslt.dylib" | sort -u
    else
        echo "$folder/libexslt.so.0"
        ldd "$folder/libexslt.so.0" | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so/ {print $3}'
    fi
}

with_needs() {
    echo "$1"
    # The first two lines name the library itself.
    otool -L "$1" | awk 'NR > 2 && $1 ~ /^\// && $1 !~ /^\/(usr\/lib|System)\// {print $1}' |
        while read -r needed; do with_needs "$needed"; done
}

# Sets `source` to the package that holds a library's source code, and `texts` to its licence files.
find_licence() {
    if [ "$(uname)" = Darwin ]; then
        source=$(dirname "$(dirname "$1")")
        texts=$(find "$source" -maxdepth 1 -type f | grep -iE "$is_licence" || true)
    elif command -v dpkg-query >/dev/null; then
        package=$(dpkg-query --search "*/$(basename "$(dirname "$1")")/$(basename "$1")" | sed -n '1s/: .*//p')
        source=$(dpkg-query --show --showformat '${source:Package} ${source:Version}' "$package")
        texts=/usr/share/doc/${package%:*}/copyright
        # Debian keeps one copy of the common texts, such as the LGPL, and refers to it.
        texts="$texts $(grep -oE '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$texts" | sort -u)"
    else
        source=$(rpm --query --file --queryformat '%{SOURCERPM}' "$1")
        # A package marks its licence under any name: zlib's is README. An older one has it among its documents.
        marked=$(rpm --query --file --licensefiles "$1" || true)
        named=$(rpm --query --file --list "$1" | grep -iE "/share/licenses/|$is_licence" || true)
        texts=$(printf '%s\n' "$marked" "$named" | sort -u | only_files)
    fi
}

# rpm also lists folders, and documents that a small image has left out.
only_files() {
    while read -r path; do
        if [ -f "$path" ]; then echo "$path"; fi
    done
}

with_heading() {
    for text; do
        printf '\n==> %s <==\n' "$(basename "$text")"
        cat "$text"
    done
}

found=$(libraries)
for library in $found; do
    find_licence "$(realpath "$library")"
    [ -n "$texts" ] || { echo "error: $source has no licence file for $library" >&2; exit 1; }
    name=$(basename "$library")
    # shellcheck disable=SC2086
    { echo "$name is built from: $source"; with_heading $texts; } >"$out/${name%%.*}.txt"
done

crates=$(cargo tree --locked --edges normal,no-proc-macro --prefix none --format '{p} {l}' | grep -v '^xmlgate \|(\*)$' | sort -u)
[ -n "$crates" ]
echo "$crates" | while read -r name version licence; do
    printf '\n######## %s %s: %s\n' "$name" "$version" "$licence"
    for text in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$name-${version#v}"/[LCN]*; do
        if [ -f "$text" ] && echo "$text" | grep -qiE "$is_licence"; then with_heading "$text"; fi
    done
done >"$out/rust-crates.txt"
