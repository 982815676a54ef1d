/* Usage: bench_tasks CASE COUNT
 * Runs about COUNT empty tasks with fusion off, and prints JSON. The time covers recording,
 * planning and running. Each case checks that all of its tasks ran, and the chains that they ran in
 * order. */
#include <weir/engine.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PIPELINE_FILTERS = 100,
    CHAIN_FILTERS = 1000,
};

static weir_status cut_tasks(weir_setup *setup)
{
    setup->task_count = *(const int64_t *)setup->params;
    return WEIR_OK;
}

static weir_status nothing(weir_task *task)
{
    (void)task;
    return WEIR_OK;
}

static weir_status count_in_state(weir_task *task)
{
    int64_t *count = weir_task_state(task);
    return (*count)++ == weir_task_index(task) ? WEIR_OK : weir_fail(WEIR_FAILED, "out of order");
}

static weir_status write_zero(weir_task *task)
{
    *(int64_t *)weir_task_output(task, 0).data = 0;
    return WEIR_OK;
}

static weir_status add_one(weir_task *task)
{
    int64_t value = *(const int64_t *)weir_task_input(task, 0).data;
    *(int64_t *)weir_task_output(task, 0).data = value + 1;
    return value == *(const int64_t *)weir_task_params(task)
               ? WEIR_OK
               : weir_fail(WEIR_FAILED, "out of order");
}

static weir_status emit_index(weir_task *task)
{
    int64_t index = weir_task_index(task);
    if (index + 1 == *(const int64_t *)weir_task_params(task))
        weir_task_end(task);
    return weir_task_emit(task, 0, &index, 1);
}

#define COUNTED .params_size = sizeof(int64_t)

static const weir_filter empty = {"empty", COUNTED, .describe = cut_tasks, .cpu = nothing};
static const weir_filter carry = {"carry", COUNTED, .describe = cut_tasks,
                                  .state_size = sizeof(int64_t), .cpu = count_in_state};
static const weir_filter zeros = {"zeros", .outputs = {{"out", WEIR_I64}}, COUNTED,
                                  .describe = cut_tasks, .cpu = write_zero};
static const weir_filter step = {"step", .inputs = {{"in", WEIR_I64}},
                                 .outputs = {{"out", WEIR_I64, .overwrites = "in"}}, COUNTED,
                                 .cpu = add_one};
static const weir_filter tap = {"tap", .outputs = {{"out", WEIR_I64, WEIR_EMIT}}, COUNTED,
                                .cpu = emit_index};
static const weir_filter drain = {"drain", .inputs = {{"in", WEIR_I64}},
                                  .state_size = sizeof(int64_t), .cpu = count_in_state};

/* Takes `blocks` blocks through `filters` filters. */
static weir_status run_pipeline(weir_graph *graph, int64_t blocks, int64_t filters)
{
    weir_stream *stream = NULL;
    weir_graph_add(graph, &zeros, &blocks, NULL, 0, &stream);
    for (int64_t before = 0; before < filters - 1; before++) {
        weir_stream *input = stream;
        weir_graph_add(graph, &step, &before, &input, 1, &stream);
        weir_stream_release(input);
    }
    weir_stream_release(stream);
    return weir_graph_run(graph);
}

static weir_status run_case(weir_graph *graph, const char *name, int64_t count)
{
    weir_status status = WEIR_OK;
    if (strcmp(name, "pipeline") == 0)
        return run_pipeline(graph, count / PIPELINE_FILTERS, PIPELINE_FILTERS);
    if (strcmp(name, "filters") == 0) {
        for (int64_t done = 0; done < count && status == WEIR_OK; done += CHAIN_FILTERS)
            status = run_pipeline(graph, 1, CHAIN_FILTERS);
        return status;
    }
    if (strcmp(name, "stream") == 0) {
        weir_stream *stream = NULL;
        weir_graph_add(graph, &tap, &(int64_t){count / 2}, NULL, 0, &stream);
        weir_graph_add(graph, &drain, NULL, &stream, 1, NULL);
        weir_stream_release(stream);
    } else if (strcmp(name, "independent") == 0 || strcmp(name, "state") == 0) {
        weir_graph_add(graph, name[0] == 's' ? &carry : &empty, &count, NULL, 0, NULL);
    } else {
        return weir_fail(WEIR_BAD_INPUT, "there is no case '%s'", name);
    }
    return weir_graph_run(graph);
}

static weir_status measure(weir_session *session, const char *name, int64_t count)
{
    weir_graph *graph = weir_graph_create(session);
    double start = weir_now();
    weir_status status = run_case(graph, name, count);
    double seconds = weir_now() - start;
    weir_graph_destroy(graph);
    weir_stats stats;
    if (status == WEIR_OK)
        status = weir_session_stats(session, &stats);
    if (status == WEIR_OK && weir_process_rank() == 0)
        printf("{\"tasks\": %" PRId64 ", \"seconds\": %g, \"peak_rss_bytes\": %" PRId64 "}\n",
               stats.cpu_tasks, seconds, stats.peak_rss_bytes);
    return status;
}

int main(int count, char **words)
{
    weir_session *session = NULL;
    weir_options options = {.device = WEIR_DEVICE_CPU, .no_fusion = true};
    if (count != 3) {
        fputs("usage: bench_tasks CASE COUNT\n", stderr);
        return WEIR_BAD_INPUT;
    }
    weir_status status = weir_session_open(&options, &session);
    if (status == WEIR_OK)
        status =
            weir_session_close(session, measure(session, words[1], strtoll(words[2], NULL, 10)));
    if (status != WEIR_OK)
        fprintf(stderr, "%s\n", weir_error_message());
    return (int)status;
}
