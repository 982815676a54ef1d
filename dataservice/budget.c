/* Splits the host budget into the reserve, the driver's tables and room for blocks. */
#include "dataservice/service.h"

#include <weir/budget.h>

enum {
    RESERVE_SHARE = 32, /* the reserve is this fraction of the budget, between its bounds */
    PIECES = 2 * RESERVE_PIECES,
    LARGEST_PIECE = 1 << 20,
    FREE_TABLE_BYTES = 8 << 20,
};

static int64_t counted(int64_t charged)
{
    return weir_max(charged - FREE_TABLE_BYTES, 0);
}

void data_set_host_limit(struct data_service *data)
{
    int64_t memory = data->session->resources.memory;
    int64_t pages = memory / RESERVE_SHARE / PIECES / PAGE_BYTES;
    data->piece_bytes = weir_clamp(pages * PAGE_BYTES, PAGE_BYTES, LARGEST_PIECE);
    int64_t limit = weir_max(memory - PIECES * data->piece_bytes - counted(data->charged), 0);
    data->tiers[TIER_HOST].limit = limit;
    pool_limit(&data->pool, limit);
    data_use(data, TIER_HOST, 0);
}

void data_use(struct data_service *data, enum tier tier, int64_t bytes)
{
    struct tier_budget *budget = &data->tiers[tier];
    budget->used += bytes;
    budget->peak = weir_max(budget->peak, budget->used);
    int64_t set_aside = tier == TIER_HOST ? data->session->resources.memory - budget->limit : 0;
    if (tier == TIER_HOST)
        data->peak_bytes = weir_max(data->peak_bytes, set_aside + budget->used);
    if (data->recorder)
        recorder_level(data->recorder,
                       tier == TIER_HOST ? WEIR_TRACK_MEMORY : WEIR_TRACK_GPU_MEMORY,
                       set_aside + budget->used);
}

int64_t weir_budget_usable(const weir_session *session)
{
    return session->data->tiers[TIER_HOST].limit;
}

int64_t weir_budget_buffer(int64_t bytes)
{
    return pool_size(bytes);
}

weir_status weir_budget_require(weir_session *session, int64_t bytes, const char *what)
{
    if (bytes <= weir_budget_usable(session))
        return WEIR_OK;
    int64_t needed = bytes + counted(session->data->charged);
    int64_t reserve = weir_clamp(weir_divide_up(needed, RESERVE_SHARE - 1),
                                 (int64_t)PIECES * PAGE_BYTES, (int64_t)PIECES * LARGEST_PIECE);
    return weir_fail(WEIR_BAD_INPUT, "a budget of %s is too small for %s; --memory %s would do",
                     weir_size(session->resources.memory).text, what,
                     weir_size(needed + reserve).text);
}

weir_status weir_budget_charge(weir_session *session, int64_t bytes, const char *what)
{
    struct data_service *data = session->data;
    int64_t more = counted(data->charged + bytes) - counted(data->charged);
    weir_status status = weir_budget_require(session, more, what);
    if (status == WEIR_OK)
        status = data_wait_for_room(data, more);
    if (status == WEIR_OK) {
        data->charged += bytes;
        data_set_host_limit(data);
    }
    return status;
}

weir_status weir_budget_keep(weir_session *session, int64_t bytes, const char *what)
{
    int64_t more = weir_max(bytes - session->data->kept, 0);
    weir_status status = weir_budget_charge(session, more, what);
    if (status == WEIR_OK)
        session->data->kept += more;
    return status;
}

void weir_budget_refund(weir_session *session, int64_t bytes)
{
    session->data->charged -= bytes;
    data_set_host_limit(session->data);
}
