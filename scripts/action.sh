#!/usr/bin/env bash
# Runs `xmlgate check` with the inputs of action.yml, which come as INPUT_ variables.
set -euo pipefail

arguments=(--format github)

# each_line PREFIX TEXT: an argument for each line that is not blank.
each_line() {
    while read -r line; do
        if [ -n "$line" ]; then arguments+=("$1$line"); fi
    done <<<"$2"
}

# switch NAME VALUE: a slip must not turn redact off without a word.
switch() {
    case $2 in
    true) arguments+=("--$1") ;;
    false | "") ;;
    *) echo "error: the input $1 must be true or false" >&2 && exit 2 ;;
    esac
}

each_line --xsd= "${INPUT_XSD-}"
each_line --schema= "${INPUT_SCHEMA-}"
each_line --trust= "${INPUT_TRUST-}"
each_line --severity= "${INPUT_SEVERITY-}"
each_line --rules= "${INPUT_RULES-}"
each_line --catalog= "${INPUT_CATALOG-}"
each_line --record= "${INPUT_RECORD-}"
each_line --max-rejects= "${INPUT_MAX_REJECTS-}"
each_line --report= "${INPUT_REPORT-}"
switch well-formed "${INPUT_WELL_FORMED-}"
switch dtd "${INPUT_DTD-}"
switch allow-empty "${INPUT_ALLOW_EMPTY-}"
switch redact "${INPUT_REDACT-}"
arguments+=(--)
each_line "" "${INPUT_FILES-}"

exec xmlgate check "${arguments[@]}"
