/* Generates a program as it goes. Each move reads streams that are still held, and the program
 * drops and runs at random, so that streams end as arrays, as intermediates and fused away. */
#include "tests/unit/engine/program.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_MOVES = 24,
    MOST_VALUES = 4 * MOST_MOVES,
    MOST_BLOCKS = 14,
};

struct value {
    weir_stream *stream;
    struct table expected;
};

struct program {
    weir_session *session;
    weir_graph *graph;
    uint64_t seed, state;
    int64_t most_rows, cols;
    struct value values[MOST_VALUES];
    int count;
    weir_layout *layouts[MOST_VALUES]; /* that recorded toys point to */
    int layout_count;
    weir_status status;
};

static int64_t pick(struct program *program, int64_t low, int64_t high)
{
    return random_between(&program->state, low, high);
}

/* A layout with random homes, cut as `like` is or else at random, empty blocks included. */
static weir_layout *random_layout(struct program *program, const weir_layout *like)
{
    int64_t rows[MOST_BLOCKS];
    int homes[MOST_BLOCKS];
    int64_t blocks = like ? weir_layout_blocks(like) : pick(program, 1, MOST_BLOCKS);
    for (int64_t b = 0; b < blocks; b++) {
        rows[b] = b > 0 && pick(program, 0, 9) == 0 ? 0 : pick(program, 1, program->most_rows);
        rows[b] = like ? weir_layout_block(like, b).rows : rows[b];
        homes[b] = (int)pick(program, 0, weir_session_resources(program->session)->ranks - 1);
    }
    return program->layouts[program->layout_count++] = weir_layout_create(blocks, rows, homes);
}

static const weir_layout *layout_of(const struct value *value)
{
    return weir_stream_description(value->stream)->layout;
}

static void forget(struct program *program, int number)
{
    weir_stream_release(program->values[number].stream);
    free(program->values[number].expected.values);
    program->count--;
    memmove(&program->values[number], &program->values[number + 1],
            (size_t)(program->count - number) * sizeof *program->values);
}

/* Returns the number of the first output. Inputs are numbers too, or -1. */
static int apply(struct program *program, const weir_filter *filter, weir_layout *layout, int first,
                 int second)
{
    const struct value none = {0};
    const struct value *x = first >= 0 ? &program->values[first] : &none;
    const struct value *y = second >= 0 ? &program->values[second] : &none;
    struct toy toy = {.seed = scramble(program->state), .layout = layout, .cols = program->cols};
    toy.input_rows = x->expected.rows;
    toy.halo = pick(program, 0, program->most_rows > 100 ? 3 : 2 * program->most_rows);
    toy.cached = pick(program, 0, 1);
    toy.scratch_bytes = pick(program, 0, 1) * pick(program, 0, 200 * program->most_rows);

    weir_stream *outputs[2] = {0};
    struct table tables[2] = {0};
    weir_graph_add(program->graph, filter, &toy, (weir_stream *[]){x->stream, y->stream},
                   (first >= 0) + (second >= 0), outputs);
    ck_assert_ptr_nonnull(outputs[0]);
    interpret(filter, &toy, (struct table[]){x->expected, y->expected},
              first >= 0 ? layout_of(x) : NULL, tables);
    int number = program->count;
    for (int output = 0; output < 2 && outputs[output]; output++)
        program->values[program->count++] = (struct value){outputs[output], tables[output]};
    return number;
}

static void compare(struct program *program, const struct value *value)
{
    const struct table *expected = &value->expected;
    ck_assert_int_eq(weir_stream_description(value->stream)->rows, expected->rows);
    uint64_t *found = weir_allocate(expected->rows * expected->cols, sizeof *found);
    assert_ok(
        weir_array_read(program->session, value->stream, (weir_region){0, expected->rows}, found));
    bool same = memcmp(found, expected->values,
                       (size_t)(expected->rows * expected->cols) * sizeof *found) == 0;
    free(found);
    ck_assert_msg(same, "the program of seed %" PRIu64 " differs from the interpreter",
                  program->seed);
}

static void run(struct program *program)
{
    program->status = weir_graph_run(program->graph);
    for (int v = program->count - 1; v >= 0 && program->status == WEIR_OK; v--) {
        compare(program, &program->values[v]);
        if (program->values[v].expected.rows == 0)
            forget(program, v);
    }
}

/* Mixes a stream with itself, with its own descendant, or with a source that lives elsewhere. */
static void mix_with_kin(struct program *program, int x)
{
    int64_t kind = pick(program, 0, 2);
    int y = kind == 0   ? x
            : kind == 1 ? apply(program, &toy_map, NULL, x, -1)
                        : apply(program, &toy_source,
                                random_layout(program, layout_of(&program->values[x])), -1, -1);
    apply(program, &toy_mix, NULL, x, y);
    if (y != x)
        forget(program, y);
}

static void diamond(struct program *program, int x)
{
    int total = apply(program, &toy_total, NULL, x, -1);
    apply(program, &toy_offset, NULL, x, total);
    if (pick(program, 0, 3) > 0)
        forget(program, total);
}

static void make_move(struct program *program)
{
    static const weir_filter *const by_rows[] = {&toy_map, &toy_map, &toy_host_map, &toy_stencil,
                                                 &toy_stencil};
    static const weir_filter *const routed[] = {&toy_scatter, &toy_spread, &toy_exchange};
    int64_t kind = program->count > 0 ? pick(program, 0, 13) : 0;
    if (kind == 0) {
        apply(program, &toy_source, random_layout(program, NULL), -1, -1);
        return;
    }
    int x = pick(program, 0, 1) ? program->count - 1 : (int)pick(program, 0, program->count - 1);
    if (kind <= 5)
        apply(program, by_rows[kind - 1], NULL, x, -1);
    else if (kind <= 8)
        apply(program, routed[kind - 6], random_layout(program, NULL), x, -1);
    else if (kind <= 10)
        diamond(program, x);
    else if (kind <= 12)
        mix_with_kin(program, x);
    else
        apply(program, &toy_select, NULL, x, -1);
    if (pick(program, 0, 2) > 0)
        forget(program, x);
    if (kind == 13 || pick(program, 0, 9) == 0)
        run(program);
}

weir_status run_program(weir_session *session, uint64_t seed)
{
    /* Mostly small blocks, but also ones that are sliced, spilled directly and sent in pieces. */
    static const int64_t sizes[] = {1, 5, 40, 40, 700, 700, 9000};
    struct program program = {.session = session, .seed = seed, .state = scramble(seed)};
    program.graph = weir_graph_create(session);
    program.most_rows = sizes[pick(&program, 0, sizeof sizes / sizeof *sizes - 1)];
    program.cols = pick(&program, 1, 4);
    for (int64_t moves = pick(&program, 2, MOST_MOVES); moves > 0 && program.status == WEIR_OK;
         moves--)
        make_move(&program);
    if (program.status == WEIR_OK)
        run(&program);

    weir_graph_destroy(program.graph);
    while (program.count > 0)
        forget(&program, program.count - 1);
    for (int l = 0; l < program.layout_count; l++)
        weir_layout_release(program.layouts[l]);
    return program.status;
}
