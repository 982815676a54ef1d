/* Packs the rows that a task emits into blocks. In a labelled block, each partition's rows lie
 * together, so that its copy can fetch them in one piece. */
#include "runtime/task.h"

#include <inttypes.h>
#include <string.h>

enum {
    BYTES_PER_RUN = 16, /* rows in shorter runs than this end their block early */
    ALIGNMENT = 64,
};

static bool stages(const struct emitter *emitter)
{
    return emitter->port->access == WEIR_LABELLED && !emitter->port->grouped;
}

static int64_t most_runs(const struct emitter *emitter)
{
    return weir_clamp(emitter->most_rows * emitter->row_bytes / BYTES_PER_RUN, 1,
                      emitter->most_rows);
}

int64_t emitter_staging_bytes(const struct emitter *emitter)
{
    if (!stages(emitter))
        return 0;
    return weir_round_up(emitter->partitions * (int64_t)sizeof *emitter->counts +
                             most_runs(emitter) * (int64_t)sizeof *emitter->runs +
                             emitter->most_rows * emitter->row_bytes,
                         ALIGNMENT);
}

void emitter_stage_in(struct emitter *emitter, char *memory)
{
    if (!stages(emitter))
        return;
    emitter->counts = memset(memory, 0, (size_t)emitter->partitions * sizeof *emitter->counts);
    emitter->runs = (struct label_run *)(emitter->counts + emitter->partitions);
    emitter->staging = (char *)(emitter->runs + most_runs(emitter));
}

static void list_groups(struct emitter *emitter, int64_t first_partition, const int64_t *counts,
                        int64_t groups)
{
    for (int64_t g = 0, row = 0; g < groups; row += counts[g++])
        if (counts[g] > 0)
            *WEIR_APPEND(emitter->groups, emitter->group_count) =
                (struct group){row, (int32_t)counts[g], (int32_t)(first_partition + g)};
}

static void sort_staged_rows(struct emitter *emitter)
{
    int64_t *cursors = emitter->counts;
    list_groups(emitter, 0, emitter->counts, emitter->partitions);
    for (int64_t g = 0; g < emitter->group_count; g++)
        cursors[emitter->groups[g].partition] = emitter->groups[g].first_row * emitter->row_bytes;
    const char *from = emitter->staging;
    for (const struct label_run *run = emitter->runs; emitter->run_count > 0; run++) {
        int64_t bytes = run->rows * emitter->row_bytes;
        memcpy(emitter->block + cursors[run->partition], from, (size_t)bytes);
        cursors[run->partition] += bytes;
        from += bytes;
        emitter->run_count--;
    }
    memset(cursors, 0, (size_t)emitter->partitions * sizeof *cursors);
}

void emitter_complete(struct emitter *emitter)
{
    if (emitter->run_count > 0)
        sort_staged_rows(emitter);
    emitter->complete = true;
}

static weir_status start_block(weir_task *task, int output)
{
    struct emitter *emitter = &task->emitters[output];
    emitter_complete(emitter);
    weir_status status = emitter->rows > 0 ? task->host->hand_over(task, output) : WEIR_OK;
    emitter->complete = false;
    return task_note(task, status);
}

static const weir_port *emitting_port(const weir_task *task, int output)
{
    bool exists = task->emitters && output >= 0 && output < task->output_count;
    return exists ? task->emitters[output].port : NULL;
}

static weir_status refuse(weir_task *task, int output, const char *kind)
{
    return task_note(task, weir_fail(WEIR_FAILED, "output %d is not %s", output, kind));
}

static void stage_run(struct emitter *emitter, int32_t partition, int64_t rows)
{
    if (emitter->run_count == 0 || emitter->runs[emitter->run_count - 1].partition != partition)
        emitter->runs[emitter->run_count++] = (struct label_run){partition, 0};
    emitter->runs[emitter->run_count - 1].rows += (int32_t)rows;
    emitter->counts[partition] += rows;
}

static weir_status append(weir_task *task, int output, int32_t partition, const char *rows,
                          int64_t count)
{
    struct emitter *emitter = &task->emitters[output];
    if (count < 0)
        return task_note(task, weir_fail(WEIR_FAILED, "it emitted %" PRId64 " rows", count));
    while (count > 0 && task->failure == WEIR_OK) {
        int64_t part = weir_min(count, emitter->most_rows);
        bool full = emitter->complete || part > emitter->most_rows - emitter->rows ||
                    (emitter->staging && emitter->run_count == most_runs(emitter));
        if (full && start_block(task, output) != WEIR_OK)
            break;
        char *to = emitter->staging ? emitter->staging : emitter->block;
        memcpy(to + emitter->rows * emitter->row_bytes, rows, (size_t)(part * emitter->row_bytes));
        if (emitter->staging)
            stage_run(emitter, partition, part);
        emitter->rows += part;
        rows += part * emitter->row_bytes;
        count -= part;
    }
    return task->failure;
}

weir_status weir_task_emit(weir_task *task, int output, const void *rows, int64_t count)
{
    const weir_port *port = emitting_port(task, output);
    if (!port || port->access != WEIR_EMIT)
        return refuse(task, output, "a WEIR_EMIT port");
    return append(task, output, 0, rows, count);
}

weir_status weir_task_emit_labelled(weir_task *task, int output, uint64_t label, const void *rows,
                                    int64_t count)
{
    const weir_port *port = emitting_port(task, output);
    if (!port || port->access != WEIR_LABELLED || port->grouped)
        return refuse(task, output, "a WEIR_LABELLED port that takes single labels");
    return append(task, output, (int32_t)(label % (uint64_t)task->emitters[output].partitions),
                  rows, count);
}

static weir_status count_rows(const struct emitter *emitter, int64_t first_partition,
                              const int64_t *counts, int64_t groups, int64_t *rows)
{
    if (first_partition < 0 || groups > emitter->partitions - first_partition)
        return weir_fail(WEIR_FAILED, "port '%s' has only %" PRId64 " partitions",
                         emitter->port->name, emitter->partitions);
    for (int64_t g = 0; g < groups; *rows += counts[g++])
        if (counts[g] < 0 || counts[g] > emitter->most_rows - *rows)
            return weir_fail(WEIR_FAILED,
                             "a block of port '%s' takes from 0 to %" PRId64 " rows at once",
                             emitter->port->name, emitter->most_rows);
    return WEIR_OK;
}

void *weir_task_emit_groups(weir_task *task, int output, int64_t first_partition,
                            const int64_t *counts, int64_t groups)
{
    if (!emitting_port(task, output))
        refuse(task, output, "a port that emits");
    if (task->failure != WEIR_OK)
        return NULL;
    struct emitter *emitter = &task->emitters[output];
    int64_t rows = 0;
    if (task_note(task, count_rows(emitter, first_partition, counts, groups, &rows)) != WEIR_OK)
        return NULL;
    bool labelled = emitter->port->access == WEIR_LABELLED;
    if ((labelled || rows > emitter->most_rows - emitter->rows) &&
        start_block(task, output) != WEIR_OK)
        return NULL;
    if (labelled)
        list_groups(emitter, first_partition, counts, groups);
    emitter->complete = labelled;
    emitter->rows += rows;
    return emitter->block + (emitter->rows - rows) * emitter->row_bytes;
}
