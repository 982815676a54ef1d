#!/usr/bin/env bash
# Usage: tests/check_gpu.sh [BUILD-FOLDER]
# On a machine with a GPU and the CUDA toolkit: runs the tests that use the GPU, and then the GPU
# path under each of compute-sanitizer's tools.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
build=$(realpath "${1:-$root/build}")
export WEIR_BINARY=$build/weir

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$WEIR_BINARY" gen heisenberg 16 -o "$work/ring.h5" --device gpu >/dev/null

ctest --test-dir "$build" --output-on-failure --no-tests=error -R '^(kernels|laf|sort|engine_recording)'
python3 -B -m pytest --quiet -m gpu "$root/tests/e2e"

sanitize() {
    compute-sanitizer --error-exitcode 1 "$@" | grep '^====='
}

for tool in memcheck initcheck racecheck synccheck; do
    sanitize --tool "$tool" "$WEIR_BINARY" eig "$work/ring.h5" --device gpu
done
sanitize --leak-check full --track-stream-ordered-races all "$build/tests/unit/laf/test_laf"
echo "The GPU checks passed."
