/* What a session tells a driver, so that it can shape its graphs. */
#include "runtime/session.h"

#include "runtime/stream.h"

enum {
    BLOCKS_PER_WORKER = 16, /* that fit the budget */
    TASKS_PER_WORKER = 4,   /* at least, from a small stream */
    WIDEST_SAMPLE = 8,
    LEAST_BLOCK_BYTES = 64 << 10,
    MOST_BLOCK_BYTES = 8 << 20,
};

const weir_resources *weir_session_resources(const weir_session *session)
{
    return &session->resources;
}

int64_t stream_block_rows(const weir_session *session, weir_description description, bool widens)
{
    const weir_resources *resources = &session->resources;
    int64_t row_bytes = weir_max(description_row_bytes(&description), 1);
    if (resources->block_bytes > 0)
        return weir_max(resources->block_bytes / row_bytes, 1);

    int64_t share = resources->memory / BLOCKS_PER_WORKER / weir_max(resources->threads, 2);
    int64_t rows =
        weir_min(share / (widens ? WIDEST_SAMPLE * weir_max(description.cols, 1) : row_bytes),
                 MOST_BLOCK_BYTES / row_bytes);
    if (description.rows >= 0) {
        int64_t tasks = (int64_t)TASKS_PER_WORKER * resources->threads * resources->ranks;
        rows = weir_min(rows, weir_max(description.rows / tasks, LEAST_BLOCK_BYTES / row_bytes));
    }
    return (int64_t)1 << (63 - __builtin_clzll((uint64_t)weir_max(rows, 1)));
}

int64_t weir_session_block_rows(const weir_session *session, weir_description description)
{
    return stream_block_rows(session, description, true);
}
