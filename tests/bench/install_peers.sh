#!/usr/bin/env bash
# Usage: install_peers.sh FOLDER
# Makes a Python environment in FOLDER with SLEPc (conda-forge), and PRIMME, Dask and h5py (PyPI).
# Needs micromamba, and C and C++ compilers for PRIMME.
set -euo pipefail

folder=$(realpath -m "${1:?usage: install_peers.sh FOLDER}")

if [[ ! -x $folder/bin/python ]]; then
    micromamba create --yes --prefix "$folder" --override-channels --channel conda-forge \
        python=3.11 'slepc=3.26.*=real_*' 'slepc4py=3.26.*' openmpi numpy scipy pip \
        'libblas=*=*openblas'
fi
# PRIMME is built here, against the environment's threaded OpenBLAS.
LDFLAGS="-L$folder/lib -Wl,-rpath,$folder/lib" "$folder/bin/python" -m pip install primme==3.2.3
"$folder/bin/python" -m pip install 'dask[array]' h5py
