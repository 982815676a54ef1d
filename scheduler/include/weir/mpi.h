/* For a program that uses MPI itself. No other header of Weir needs MPI's, and none includes this.
 * Compile with the MPI that Weir was built with. */
#ifndef WEIR_MPI_H
#define WEIR_MPI_H

#include <weir/engine.h>

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Like weir_session_open, but collective over `communicator` alone, whose ranks become the
 * session's. Weir works on a duplicate, so its messages never meet the caller's. Close the session
 * before MPI_Finalize. Below MPI_THREAD_SERIALIZED, each of several ranks gets a single worker. */
static inline weir_status weir_session_open_on(MPI_Comm communicator, const weir_options *options,
                                               weir_session **opened)
{
    int started = 0;
    int ended = 0;
    int joins_two_groups = 0;
    *opened = NULL;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended)
        return weir_fail(WEIR_BAD_INPUT, "MPI is not running; open the session between "
                                         "MPI_Init_thread and MPI_Finalize");
    if (communicator != MPI_COMM_NULL)
        MPI_Comm_test_inter(communicator, &joins_two_groups);
    if (communicator == MPI_COMM_NULL || joins_two_groups)
        return weir_fail(WEIR_BAD_INPUT, "a session needs an intracommunicator with this rank");
    weir_options own = *options;
    own.communicator = &communicator;
    return weir_session_open(&own, opened);
}

#ifdef __cplusplus
}
#endif

#endif
