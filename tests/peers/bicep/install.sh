#!/usr/bin/env bash
# Installs the Bicep compiler into .peers/bicep. It is left as it is while the pin has not changed.
set -euo pipefail

pin="bicep=0.29.47"
prefix=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)/.peers/bicep
stamp="$prefix $pin"

if [ -f "$prefix/stamp" ] && [ "$(cat "$prefix/stamp")" = "$stamp" ]; then exit 0; fi
if ! command -v micromamba >/dev/null; then
    echo "The peer tests install Bicep from conda-forge, which needs micromamba on PATH." >&2
    exit 1
fi

echo "Installing bicep"
rm -rf "$prefix"
micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$pin"
# Written last, so that an install that was cut short starts again.
echo "$stamp" >"$prefix/stamp"
