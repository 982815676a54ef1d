/* Whatever fails, and wherever, all ranks end with one message that names the cause. */
#include "tests/unit/engine/toy_filters.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ROWS = 60000,
    TILE_ROWS = 1000,
    TILES = ROWS / TILE_ROWS,
    TILES_PER_BLOCK = 12,
};

static void assert_ends_with(weir_session *session, weir_status status, weir_status expected,
                             const char *cause)
{
    ck_assert_int_eq(weir_session_close(session, status), expected);
    ck_assert_msg(strstr(weir_error_message(), cause), "'%s' lacks '%s'", weir_error_message(),
                  cause);
}

static struct toy spread_over_ranks(weir_session *session, int64_t block_rows)
{
    int ranks = weir_session_resources(session)->ranks;
    return (struct toy){
        .layout = weir_layout_even(ROWS, block_rows, ranks), .cols = 1, .input_rows = ROWS};
}

/* Runs the graph, and lets go of all three. */
static weir_status finish(weir_graph *graph, weir_stream *stream, struct toy toy)
{
    weir_status status = weir_graph_run(graph);
    weir_stream_release(stream);
    weir_graph_destroy(graph);
    weir_layout_release(toy.layout);
    return status;
}

START_TEST(a_filter_fails_amid_spills_and_exchanges)
{
    uint64_t state = (uint64_t)_i << 8;
    weir_session *session = open_session((weir_options){
        .memory = 200 * WEIR_KIB, .threads = 1 + _i % 3, .gpu_memory = _i % 2 * (100 * WEIR_KIB)});
    weir_graph *graph = weir_graph_create(session);
    struct toy toy = spread_over_ranks(session, 2000);
    toy.bad_row = random_between(&state, 0, ROWS - 1);
    const weir_filter *chain[] = {&toy_source, &toy_exchange, &toy_faulty, &toy_exchange,
                                  &toy_scatter};
    weir_stream *stream = NULL;
    for (size_t f = 0; f < sizeof chain / sizeof(void *); f++)
        stream = toy_chain(graph, chain[f], toy, stream, NULL);
    char *cause = weir_format("row %d is cursed (filter 'faulty', block %d%s)", (int)toy.bad_row,
                              (int)toy.bad_row / 2000,
                              weir_session_resources(session)->ranks == 1 ? ", rank 0" : "");
    ck_assert_int_eq(finish(graph, stream, toy), WEIR_FAILED);
    assert_ends_with(session, WEIR_OK, WEIR_FAILED, cause);
    free(cause);
}
END_TEST

START_TEST(one_driver_gives_up_while_the_others_run)
{
    weir_session *session = open_session((weir_options){0});
    const weir_resources *resources = weir_session_resources(session);
    weir_status status = WEIR_OK;
    for (int round = 0; round < 3 && status == WEIR_OK; round++) {
        if (round == _i && resources->rank == resources->ranks - 1) {
            status = weir_fail(WEIR_BAD_INPUT, "the driver lost heart");
            break;
        }
        weir_graph *graph = weir_graph_create(session);
        struct toy toy = spread_over_ranks(session, 5000);
        toy.cached = true;
        weir_stream *stream = toy_chain(graph, &toy_source, toy, NULL, NULL);
        status = finish(graph, toy_chain(graph, &toy_exchange, toy, stream, NULL), toy);
    }
    assert_ends_with(session, status, WEIR_BAD_INPUT, "the driver lost heart");
}
END_TEST

START_TEST(ranks_that_build_different_graphs_are_stopped)
{
    weir_session *session = open_session((weir_options){0});
    const weir_resources *resources = weir_session_resources(session);
    weir_graph *graph = weir_graph_create(session);
    struct toy toy = spread_over_ranks(session, 5000);
    toy.cols = 1 + resources->rank;
    weir_status status = finish(graph, toy_chain(graph, &toy_source, toy, NULL, NULL), toy);
    if (resources->ranks > 1)
        assert_ends_with(session, status, WEIR_FAILED, "not making the same calls");
    else
        assert_ok(weir_session_close(session, status));
}
END_TEST

static const char *record_mistake(weir_graph *graph, struct toy *toy, int mistake, weir_stream **x)
{
    weir_stream *outputs[2] = {0};
    weir_stream *other = NULL;
    struct toy coarse = {.layout = weir_layout_even(ROWS + 1, ROWS, 1), .cols = 1};
    const char *cause = NULL;
    if (mistake == 0) {
        weir_graph_add(graph, &toy_mix, toy, x, 1, outputs);
        cause = "filter 'mix': it has 2 input ports, but was given 1 streams";
    } else if (mistake == 1) {
        other = toy_chain(graph, &toy_source, coarse, NULL, NULL);
        weir_graph_add(graph, &toy_mix, toy, (weir_stream *[]){*x, other}, 2, outputs);
        cause = "port 'y' has 60001 rows, not 60000";
    } else if (mistake == 2) {
        weir_graph_add_placed(graph, &toy_map, toy, x, 1, outputs,
                              &(weir_placement){"step", .ranks = &(int){9}, .rank_count = 1});
        cause = "filter 'map' of step 'step': it is pinned to rank 9, but the last rank is";
    } else {
        toy->input_rows = 2 * (int64_t)ROWS;
        *x = toy_chain(graph, &toy_exchange, *toy, *x, NULL);
        cause = "routes port 'in' outside its 60000 rows";
    }
    ck_assert_ptr_null(outputs[0]);
    weir_stream_release(other);
    weir_layout_release(coarse.layout);
    return cause;
}

START_TEST(a_wrong_graph_is_refused_before_it_runs)
{
    weir_session *session = open_session((weir_options){0});
    weir_graph *graph = weir_graph_create(session);
    struct toy toy = spread_over_ranks(session, 5000);
    weir_stream *stream = toy_chain(graph, &toy_source, toy, NULL, NULL);
    const char *cause = record_mistake(graph, &toy, _i, &stream);
    assert_ends_with(session, finish(graph, stream, toy), WEIR_BAD_INPUT, cause);
}
END_TEST

/* Writes the rows' numbers, with one wrong if `damaged`, and lists the clean tiles in reverse. */
static weir_file *make_tiled_file(weir_session *session, bool damaged, weir_extent *extents)
{
    int64_t *rows = weir_allocate(ROWS, sizeof *rows);
    for (int64_t r = 0; r < ROWS; r++)
        rows[r] = r;
    for (int64_t t = 0; t < TILES; t++) {
        int64_t first = (TILES - 1 - t) * TILE_ROWS;
        extents[t] = (weir_extent){first * 8, (int64_t)TILE_ROWS * 8,
                                   weir_hash(rows + first, (int64_t)TILE_ROWS * 8, 0)};
    }
    rows[ROWS / 2] += damaged;

    int64_t owner = getpid();
    assert_ok(weir_broadcast(session, &owner, sizeof owner));
    char *path =
        weir_format("%s/weir-test-%d", weir_session_resources(session)->scratch, (int)owner);
    weir_output *output = NULL;
    weir_file *file = NULL;
    assert_ok(weir_output_create(session, path, &output));
    assert_ok(weir_output_write(output, 0, rows, (int64_t)ROWS * 8));
    ck_assert_int_ne(access(path, F_OK), 0);
    assert_ok(weir_output_commit(output));
    weir_output_destroy(output);
    assert_ok(weir_file_open(session, path, WEIR_READ_OFTEN, &file));
    unlink(path);
    free(path);
    free(rows);
    return file;
}

START_TEST(checksums_guard_whole_and_partial_reads)
{
    bool damaged = _i % 2;
    bool partial = _i / 2;
    weir_session *session = open_session((weir_options){0});
    weir_extent extents[TILES];
    weir_file *file = make_tiled_file(session, damaged, extents);
    int64_t first[TILES / TILES_PER_BLOCK + 1];
    for (int64_t b = 0; b <= TILES / TILES_PER_BLOCK; b++)
        first[b] = b * TILES_PER_BLOCK;
    struct toy toy = spread_over_ranks(session, (int64_t)TILE_ROWS * TILES_PER_BLOCK);
    weir_stream *stream = weir_array_from_file(
        file, (weir_description){WEIR_I64, ROWS, 1, toy.layout}, extents, first);
    weir_file_release(file);

    weir_graph *graph = weir_graph_create(session);
    stream = toy_chain(graph, partial ? &toy_exchange : &toy_stencil, toy, stream, NULL);
    int64_t *found = weir_allocate(ROWS, sizeof *found);
    weir_status status = weir_graph_run(graph);
    if (status == WEIR_OK)
        status = weir_array_read(session, stream, (weir_region){0, ROWS}, found);
    int64_t wrong = 0;
    for (int64_t r = 0; r < ROWS && !damaged; r++) {
        int64_t from = partial ? exchange_row(&toy, r) : r;
        wrong += found[r] != (TILES - 1 - from / TILE_ROWS) * TILE_ROWS + from % TILE_ROWS;
    }
    ck_assert_int_eq(wrong, 0);
    free(found);
    finish(graph, stream, toy);
    if (damaged)
        assert_ends_with(session, status, WEIR_BAD_INPUT,
                         "the tile at byte 240000 fails its checksum");
    else
        assert_ok(weir_session_close(session, status));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("engine failures");
    TCase *cases = tcase_create("failures");
    tcase_add_loop_test(cases, a_filter_fails_amid_spills_and_exchanges, 0, 18);
    tcase_add_loop_test(cases, one_driver_gives_up_while_the_others_run, 0, 3);
    tcase_add_test(cases, ranks_that_build_different_graphs_are_stopped);
    tcase_add_loop_test(cases, a_wrong_graph_is_refused_before_it_runs, 0, 4);
    tcase_add_loop_test(cases, checksums_guard_whole_and_partial_reads, 0, 4);
    suite_add_tcase(suite, cases);
    return suite;
}
