#!/usr/bin/env bash
# Installs the real clients into .peers/. A client whose pins have not changed is left as it is.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
peers=$(cd "$here/../.." && pwd)/.peers
python=$peers/python/bin/python

if ! command -v micromamba >/dev/null; then
    echo "The peer tests install OpenTofu and Python from conda-forge, which needs micromamba on PATH." >&2
    exit 1
fi

install_uv() {
    "$python" -m venv "$1"
    "$1/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$2"
}

install_venv() {
    "$peers/uv/bin/uv" venv --quiet --python "$python" "$1"
    "$peers/uv/bin/uv" pip install --quiet --python "$1/bin/python" --requirement "$2"
}

install_conda() {
    micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge --file "$2"
}

# The stamp is written last, so an install that was cut short starts again. Venvs do not survive a move.
ensure() {
    local prefix=$peers/$1 pins=$here/pins/$1.txt
    local stamp
    stamp=$(echo "$prefix" && cat "$here/pins/python.txt" "$pins")
    if [ -f "$prefix/stamp" ] && [ "$(cat "$prefix/stamp")" = "$stamp" ]; then return; fi
    echo "Installing $1"
    rm -rf "$prefix"
    "$2" "$prefix" "$pins"
    echo "$stamp" >"$prefix/stamp"
}

mkdir -p "$peers"
ensure python install_conda
ensure uv install_uv
ensure az install_venv
ensure ansible install_venv
ensure sdk install_venv
ensure tofu install_conda

for script in "$here"/*/install.sh; do
    if [ -x "$script" ]; then "$script"; fi
done
