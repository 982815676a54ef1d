/* Recording and progress as a C program uses them, with a simulated GPU. */
#include "tests/unit/engine/harness.h"

#include <weir/recording.h>

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCKS = 300,
    BLOCK_ROWS = 512,
};

static weir_status describe_source(weir_setup *setup)
{
    setup->outputs[0].rows = BLOCKS * BLOCK_ROWS;
    return WEIR_OK;
}

static weir_status write_zeros(weir_task *task)
{
    weir_view out = weir_task_output(task, 0);
    memset(out.data, 0, (size_t)(out.rows * out.row_bytes));
    return WEIR_OK;
}

static weir_status ignore(weir_task *task)
{
    (void)task;
    return WEIR_OK;
}

static const weir_filter source = {
    .name = "source",
    .outputs = {{"out", WEIR_F64, .cols = 1}},
    .describe = describe_source,
    .cpu = write_zeros,
    .cuda = write_zeros,
};

static const weir_filter sink = {.name = "sink", .inputs = {{"in", WEIR_F64}}, .cpu = ignore};

static void run_graph(weir_session *session)
{
    weir_graph *graph = weir_graph_create(session);
    weir_stream *zeros = NULL;
    weir_graph_add_placed(graph, &source, NULL, NULL, 0, &zeros,
                          &(weir_placement){.device = WEIR_DEVICE_GPU});
    weir_graph_add(graph, &sink, NULL, &zeros, 1, NULL);
    weir_stream_release(zeros);
    assert_ok(weir_graph_run(graph));
    weir_graph_destroy(graph);
}

struct totals {
    weir_session *session;
    int ranks;
    int64_t kernels, calls, copied_bytes;
    int64_t finishers;
    bool saw_failure;
};

static void add_up(void *context, const weir_recording *job, const weir_record *record)
{
    struct totals *totals = context;
    ck_assert_int_eq(record->rank, totals->ranks++);
    for (int number = 0; number < record->track_count; number++) {
        const weir_track *track = &record->tracks[number];
        for (int64_t s = 0; s < track->span_count; s++) {
            const weir_span *span = &track->spans[s];
            ck_assert(0 <= span->start && span->start <= span->end && span->end <= job->seconds);
            totals->kernels += number == WEIR_TRACK_GPU ? span->count : 0;
            totals->calls += number >= WEIR_TRACK_WORKERS ? span->count : 0;
            totals->copied_bytes += number == WEIR_TRACK_GPU_COPY ? span->amount : 0;
        }
    }
}

static weir_status count_finishers(void *context, const weir_recording *job)
{
    struct totals *totals = context;
    totals->saw_failure = job->failure && strstr(job->failure, "gave up");
    totals->finishers = 1;
    return weir_sum(totals->session, &totals->finishers, 1);
}

START_TEST(a_recording_covers_the_gpu_and_survives_a_failure)
{
    weir_session *session = open_session((weir_options){.memory = WEIR_GIB,
                                                        .gpu_memory = WEIR_MIB,
                                                        .block_bytes = BLOCK_ROWS * sizeof(double),
                                                        .threads = 2});
    const weir_resources *resources = weir_session_resources(session);
    int64_t usable = weir_budget_usable(session);
    run_graph(session);
    assert_ok(weir_recording_start(session));
    ck_assert_int_lt(weir_budget_usable(session), usable);
    run_graph(session);

    weir_status expected = _i ? WEIR_FAILED : WEIR_OK;
    weir_status own = WEIR_OK;
    if (_i && resources->rank == resources->ranks - 1)
        own = weir_fail(WEIR_FAILED, "the driver gave up");
    struct totals totals = {session};
    weir_recording_reader reader = {add_up, count_finishers, &totals};
    ck_assert_int_eq(weir_recording_finish(session, own, reader), expected);
    ck_assert_int_eq(totals.finishers, resources->ranks);
    ck_assert_int_eq(totals.saw_failure, _i);
    ck_assert_int_eq(weir_budget_usable(session), usable);
    if (resources->rank == 0) {
        ck_assert_int_eq(totals.ranks, resources->ranks);
        ck_assert_int_eq(totals.kernels, BLOCKS);
        ck_assert_int_eq(totals.calls, BLOCKS);
        ck_assert_int_eq(totals.copied_bytes, BLOCKS * BLOCK_ROWS * sizeof(double));
    }
    if (!_i)
        run_graph(session);
    ck_assert_int_eq(weir_session_close(session, WEIR_OK), expected);
}
END_TEST

static _Atomic int64_t rows_shown;
static _Atomic int last_calls;

static void note_progress(const weir_progress *progress)
{
    last_calls += progress->is_last;
    if (!progress->is_last && strcmp(progress->name, "counting") == 0 && progress->total == 100)
        rows_shown = (int64_t)progress->done;
}

static void await_rows(int64_t rows)
{
    for (int nap = 0; weir_process_rank() == 0 && rows_shown != rows; nap++) {
        ck_assert_msg(nap < 6000, "%d rows were never shown", (int)rows);
        usleep(10000);
    }
}

START_TEST(a_graph_moves_a_phase_by_what_lay_ahead)
{
    bool is_first = weir_process_rank() == 0;
    weir_session *session = open_session(
        (weir_options){.gpu_memory = 8 * WEIR_MIB, .progress = is_first ? note_progress : NULL});
    weir_progress_set(session, (weir_phase){"counting", "rows", 20, 100, 30});
    await_rows(20);
    run_graph(session);
    await_rows(50);
    assert_ok(weir_session_close(session, WEIR_OK));
    ck_assert_int_eq(last_calls, is_first);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("recording");
    tcase_add_loop_test(tests, a_recording_covers_the_gpu_and_survives_a_failure, 0, 2);
    tcase_add_test(tests, a_graph_moves_a_phase_by_what_lay_ahead);
    Suite *suite = suite_create("recording");
    suite_add_tcase(suite, tests);
    return suite;
}
