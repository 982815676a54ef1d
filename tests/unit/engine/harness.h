/* What the tests of the engine and of LAF share: sessions, random numbers and checks. */
#ifndef WEIR_TESTS_ENGINE_HARNESS_H
#define WEIR_TESTS_ENGINE_HARNESS_H

#include "tests/unit/suite.h"

#include <weir/engine.h>

#define assert_ok(call) ck_assert_msg((call) == WEIR_OK, "%s", weir_error_message())

/* With a `gpu_memory`, the session gets a simulated device of that size. Under WEIR_DEVICE_GPU it
 * gets the real one. */
weir_session *open_session(weir_options options);

weir_stats session_stats(weir_session *session);

/* Checks that neither the accounts nor the real buffers went past the budgets. */
void assert_budget_held(weir_session *session);

/* Whether the machine has a GPU. Collective. */
bool has_gpu(void);

/* The budget that a refusal says would do, or 0 if the message is no such refusal. */
int64_t suggested_budget(const char *message);

/* A bijection on 64 bits that spreads any difference over all of them. */
uint64_t scramble(uint64_t value);

/* The next number from low to high, both included. */
int64_t random_between(uint64_t *state, int64_t low, int64_t high);

#endif
