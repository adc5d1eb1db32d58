#!/bin/sh
# A cluster's whole life, in a scratch directory. The arguments go to every command: pass --sandbox for the embedded
# sandbox, or nothing to use the cloud that AKSCTL_CLOUD names.
set -eu
: "${1:-${AKSCTL_CLOUD:?pass --sandbox, or point AKSCTL_CLOUD at a sandbox server}}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$(dirname "$0")/../examples/shop.yaml" "$(dirname "$0")/../examples/batch-pool.yaml" "$scratch"
cd "$scratch"
export AKSCTL_SANDBOX_DIR="$scratch/sandbox"
where="$*"

run() {
    printf '\n$ aksctl %s\n' "$*${where:+ $where}"
    # shellcheck disable=SC2086
    aksctl "$@" $where
}

run apply -f shop.yaml -f batch-pool.yaml --yes
run plan -f shop.yaml -f batch-pool.yaml --check
run scale -g shop-dev -n shop --pool batch --count 3 --yes
run upgrade -g shop-dev -n shop --to 1.36 --yes
run apply -f shop.yaml -p version=1.36 --prune --yes
run status -f shop.yaml
run destroy -f shop.yaml --yes
