#!/usr/bin/env bash
# Usage: deploy/test.sh [CMAKE OPTION...]
# Installs what is missing, builds Weir and runs all its tests.
set -euo pipefail
source "$(dirname "$0")/setup.sh"

install_for_tests
build_weir all -DWEIR_TESTS=ON "$@"
ctest --test-dir "$build" --output-on-failure --no-tests=error
