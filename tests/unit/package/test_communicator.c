/* Sessions on the halves of a job whose program starts MPI itself. The tests run in order, on three
 * ranks: 0 and 2 make one group, in reverse, and 1 the other. */
#include "tests/unit/suite.h"

#include <weir/mpi.h>

#include <string.h>

static int world_rank;
static MPI_Comm group;

static weir_status describe_count(weir_setup *setup)
{
    const int64_t *rows = setup->params;
    setup->outputs[0].rows = *rows;
    setup->outputs[0].cols = 1;
    return WEIR_OK;
}

static weir_status count_cpu(weir_task *task)
{
    weir_view out = weir_task_output(task, 0);
    for (int64_t r = 0; r < out.rows; r++)
        *(int64_t *)weir_row(&out, r) = out.first_row + r;
    return WEIR_OK;
}

static const weir_filter count = {
    .name = "count",
    .outputs = {{"out", WEIR_I64}},
    .params_size = sizeof(int64_t),
    .describe = describe_count,
    .cpu = count_cpu,
};

static weir_status add_cpu(weir_task *task)
{
    weir_view in = weir_task_input(task, 0);
    int64_t *total = weir_task_output(task, 0).data;
    for (int64_t r = 0; r < in.rows; r++)
        *total += *(const int64_t *)weir_row(&in, r);
    return WEIR_OK;
}

static const weir_filter add = {
    .name = "add",
    .inputs = {{"in", WEIR_I64}},
    .outputs = {{"total", WEIR_I64, WEIR_REDUCE}},
    .cpu = add_cpu,
};

static int64_t sum_below(weir_session *session, int64_t rows)
{
    weir_stream *numbers = NULL;
    weir_stream *sum = NULL;
    int64_t total = 0;
    weir_graph *graph = weir_graph_create(session);
    weir_graph_add(graph, &count, &rows, NULL, 0, &numbers);
    weir_graph_add(graph, &add, NULL, &numbers, 1, &sum);
    weir_stream_release(numbers);
    ck_assert_msg(weir_graph_run(graph) == WEIR_OK, "%s", weir_error_message());
    ck_assert_int_eq(weir_array_read(session, sum, (weir_region){0, 1}, &total), WEIR_OK);
    weir_stream_release(sum);
    weir_graph_destroy(graph);
    return total;
}

static weir_session *open_on(MPI_Comm communicator)
{
    weir_session *session = NULL;
    weir_options options = {.block_bytes = 8 * WEIR_KIB, .threads = 2, .device = WEIR_DEVICE_CPU};
    ck_assert_int_eq(weir_session_open_on(communicator, &options, &session), WEIR_OK);
    return session;
}

static void expect_refusal(MPI_Comm communicator, const char *words)
{
    weir_session *session = NULL;
    ck_assert_int_eq(weir_session_open_on(communicator, &(weir_options){0}, &session),
                     WEIR_BAD_INPUT);
    ck_assert_ptr_nonnull(strstr(weir_error_message(), words));
}

START_TEST(the_caller_starts_mpi)
{
    expect_refusal(MPI_COMM_WORLD, "MPI is not running");
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, -world_rank, &group);
    expect_refusal(MPI_COMM_NULL, "intracommunicator");
}
END_TEST

START_TEST(groups_run_different_jobs_beside_the_callers_messages)
{
    int received = -1;
    int rank = 0;
    MPI_Request request;
    MPI_Comm_rank(group, &rank);
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, group, &request);

    weir_session *session = open_on(group);
    const weir_resources *resources = weir_session_resources(session);
    bool alone = world_rank == 1;
    ck_assert_int_eq(resources->ranks, alone ? 1 : 2);
    ck_assert_int_eq(resources->rank, world_rank == 0 ? 1 : 0);
    ck_assert(alone || resources->threads == 1); /* MPI_Init allows no more */
    for (int64_t rows = alone ? 30000 : 70001; rows < 100000; rows *= 2)
        ck_assert_int_eq(sum_below(session, rows), rows * (rows - 1) / 2);
    ck_assert_int_eq(weir_session_close(session, WEIR_OK), WEIR_OK);

    MPI_Send(&world_rank, 1, MPI_INT, rank, 0, group);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    ck_assert_int_eq(received, world_rank);
}
END_TEST

START_TEST(groups_share_the_memory_of_their_node)
{
    weir_session *session = open_on(group);
    int64_t in_group = weir_session_resources(session)->memory;
    ck_assert_int_eq(weir_session_close(session, WEIR_OK), WEIR_OK);
    session = open_on(MPI_COMM_WORLD);
    ck_assert_int_eq(weir_session_resources(session)->memory, in_group);
    ck_assert_int_eq(weir_session_close(session, WEIR_OK), WEIR_OK);
}
END_TEST

START_TEST(a_failure_stays_in_its_group)
{
    weir_session *session = open_on(group);
    weir_status status = world_rank == 2 ? weir_fail(WEIR_FAILED, "on purpose") : WEIR_OK;
    ck_assert_int_eq(weir_session_close(session, status), world_rank == 1 ? WEIR_OK : WEIR_FAILED);
}
END_TEST

START_TEST(the_caller_ends_mpi)
{
    MPI_Comm_free(&group);
    MPI_Finalize();
    expect_refusal(MPI_COMM_WORLD, "MPI is not running");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("communicator");
    TCase *tests = tcase_create("in order");
    tcase_add_test(tests, the_caller_starts_mpi);
    tcase_add_test(tests, groups_run_different_jobs_beside_the_callers_messages);
    tcase_add_test(tests, groups_share_the_memory_of_their_node);
    tcase_add_test(tests, a_failure_stays_in_its_group);
    tcase_add_test(tests, the_caller_ends_mpi);
    suite_add_tcase(suite, tests);
    return suite;
}
