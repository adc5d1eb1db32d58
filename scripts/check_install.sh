#!/bin/sh
# Install the committed project from a built wheel and from a git URL, and run each outside the checkout.
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$checkout/examples/minimal.yaml" .
"${PYTHON:-python3}" -m venv venv
pip="venv/bin/python -m pip --quiet --disable-pip-version-check"
$pip wheel --no-deps --wheel-dir dist "$checkout"

for source in dist/aksctl-*.whl "git+file://$checkout"; do
    $pip install --constraint "$checkout/constraints.txt" "$source"
    AKSCTL_SANDBOX_DIR="$scratch/sandbox" venv/bin/aksctl apply -f minimal.yaml --sandbox --yes >/dev/null
    AKSCTL_SANDBOX_DIR="$scratch/sandbox" venv/bin/aksctl plan -f minimal.yaml --sandbox --check
    $pip uninstall --yes aksctl
    rm -rf sandbox .aksctl
done
