# shellcheck shell=bash
# Sourced by quickstart.sh, test.sh and .ci/run: the packages that Weir needs, and its build.
# WEIR_BUILD names the build folder, which is build/ by default.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build=$(realpath -m "${WEIR_BUILD:-$root/build}")

build_packages=(
    build-essential cmake pkg-config
    openmpi-bin libopenmpi-dev libhwloc-dev libuv1-dev libhdf5-dev hdf5-tools libdeflate-dev
    libopenblas-pthread-dev liblapacke-dev libxxhash-dev zlib1g-dev libjansson-dev libyaml-dev check
)
test_packages=(file groff-base graphviz python3-pytest python3-numpy python3-scipy python3-h5py)

# install_missing PACKAGE...
# Asks for root, and for the network, only when one of them is not installed.
install_missing() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu. Going on as if these were installed: $*" >&2
        return
    fi
    local package missing=()
    for package; do
        dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
            grep -qx installed || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "There is no sudo. Run this as root first: apt-get install ${missing[*]}" >&2
            return 1
        fi
        apt=(sudo "${apt[@]}")
    fi
    echo "Installing ${missing[*]}"
    # One broken third-party source fails the update, though the lists that matter have arrived.
    "${apt[@]}" update || true
    "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null
}

install_for_use() {
    install_missing "${build_packages[@]}"
}

install_for_tests() {
    install_missing "${build_packages[@]}" "${test_packages[@]}"
}

# build_weir TARGET [CMAKE OPTION...]
build_weir() {
    cmake -S "$root" -B "$build" "${@:2}"
    cmake --build "$build" --target "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}
