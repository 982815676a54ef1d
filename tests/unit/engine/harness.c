/* Sessions, random numbers and checks for tests. */
#include "tests/unit/engine/harness.h"

#include "scheduler/scheduler.h"
#include "tests/unit/engine/simulated_device.h"

#include <stdlib.h>
#include <string.h>

weir_session *open_session(weir_options options)
{
    bool simulates = options.gpu_memory > 0 && options.device != WEIR_DEVICE_GPU;
    if (options.device == WEIR_DEVICE_AUTO)
        options.device = WEIR_DEVICE_CPU;
    weir_session *session = NULL;
    assert_ok(weir_session_open(&options, &session));
    if (simulates)
        assert_ok(scheduler_adopt_device(session, simulated_device_create(options.gpu_memory)));
    return session;
}

weir_stats session_stats(weir_session *session)
{
    weir_stats stats;
    assert_ok(weir_session_stats(session, &stats));
    return stats;
}

void assert_budget_held(weir_session *session)
{
    weir_stats stats = session_stats(session);
    ck_assert_int_le(stats.peak_budget_bytes, session->resources.memory);
    ck_assert_int_le(stats.peak_gpu_bytes, session->resources.gpu_memory);
    ck_assert_int_le(session->data->pool.peak_bytes, weir_budget_usable(session));
}

bool has_gpu(void)
{
    weir_session *session = NULL;
    return weir_session_open(&(weir_options){.device = WEIR_DEVICE_GPU}, &session) == WEIR_OK &&
           weir_session_close(session, WEIR_OK) == WEIR_OK;
}

int64_t suggested_budget(const char *message)
{
    static const char option[] = "--memory ";
    const char *size = strstr(message, option);
    if (!size || !strstr(size, "would do"))
        return 0;
    char *unit = NULL;
    int64_t count = strtoll(size + strlen(option), &unit, 10);
    return count * (*unit == 'K' ? WEIR_KIB : *unit == 'M' ? WEIR_MIB : WEIR_GIB);
}

uint64_t scramble(uint64_t value)
{
    for (int round = 0; round < 2; round++)
        value = (value ^ (value >> 29)) * 0x9e3779b97f4a7c15U + 0x632be59bd9b4e019U;
    return value ^ (value >> 32);
}

int64_t random_between(uint64_t *state, int64_t low, int64_t high)
{
    return low + (int64_t)(scramble(++*state) % (uint64_t)(high - low + 1));
}
