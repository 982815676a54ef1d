/* The budget as a driver sees it, to size its blocks. Call these alike on all ranks. */
#ifndef WEIR_BUDGET_H
#define WEIR_BUDGET_H

#include <weir/error.h>
#include <weir/session.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Bytes left for blocks and scratch, after the engine's reserve and what is charged. One task may
 * use them all. */
int64_t weir_budget_usable(const weir_session *session);

/* What a block, a gathered input or a task's scratch of `bytes` counts for: up to 4 KiB or 1/31
 * more. */
int64_t weir_budget_buffer(int64_t bytes);

/* Refuses a budget with less than `bytes` usable, naming `what` and a --memory that would do. */
weir_status weir_budget_require(weir_session *session, int64_t bytes, const char *what);

/* Charges the budget for tables that a driver allocates itself, and spills blocks to make room.
 * The first 8 MiB belong to the process's fixed footprint. On failure nothing is charged. */
weir_status weir_budget_charge(weir_session *session, int64_t bytes, const char *what);
void weir_budget_refund(weir_session *session, int64_t bytes);

/* Raises to `bytes` the charge for workspace that libraries keep once they have used it. It lasts
 * as long as the session. */
weir_status weir_budget_keep(weir_session *session, int64_t bytes, const char *what);

#ifdef __cplusplus
}
#endif

#endif
