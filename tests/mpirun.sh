#!/usr/bin/env bash
# Usage: mpirun.sh RANKS COMMAND...
# Starts the ranks on this host, however few its cores and whoever the user is.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
exec mpirun --oversubscribe --mca pml ob1 --mca btl self,vader -n "$@"
