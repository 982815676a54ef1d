#!/usr/bin/env bash
# Usage: deploy/quickstart.sh [CMAKE OPTION...]
# Installs what is missing, builds Weir, and solves a problem larger than its memory budget on two
# ranks. The answer is checked against the closed form.
set -euo pipefail
source "$(dirname "$0")/setup.sh"

grid=(70 60 50)
count=4
memory=16M

install_for_use
build_weir weir "$@"

work=$(mktemp -d "$build/quickstart.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"

on_two_ranks() {
    printf '\n$ mpirun -n 2 weir %s\n' "$*" >&2
    "$root/tests/mpirun.sh" 2 "$build/weir" "$@"
}

on_two_ranks gen laplace "${grid[@]}" -o laplace.h5
on_two_ranks eig laplace.h5 -k "$count" --memory "$memory" --scratch . --json >result.json

awk -v grid="${grid[*]}" -v count="$count" -f "$root/deploy/check_laplace.awk" result.json
printf '\nWeir works. Next: %s --help\n' "$build/weir"
