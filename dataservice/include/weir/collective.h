/* What drivers on different ranks tell each other. Every call here is collective.
 *
 * Jobs are fail-stop. A rank that meets an error of its own may simply return it, up to
 * weir_session_close: the others get it from whichever collective call they are in or make next.
 * After that, every collective call on the session returns the same error at once. */
#ifndef WEIR_COLLECTIVE_H
#define WEIR_COLLECTIVE_H

#include <weir/error.h>
#include <weir/session.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns WEIR_OK if all ranks passed it; otherwise one rank's failure and message, on all. */
weir_status weir_agree(weir_session *session, weir_status status);

/* Copies rank 0's bytes to the others. */
weir_status weir_broadcast(weir_session *session, void *data, int64_t bytes);

/* Replaces each value by its sum, or its maximum, over the ranks. */
weir_status weir_sum(weir_session *session, int64_t *values, int64_t count);
weir_status weir_maximum(weir_session *session, int64_t *values, int64_t count);

#ifdef __cplusplus
}
#endif

#endif
