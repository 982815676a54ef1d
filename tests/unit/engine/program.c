/* Generates a program as it goes. Each move reads streams that are still held, and the program
 * drops and runs at random, so that streams end as arrays, as intermediates and fused away. */
#include "tests/unit/engine/program.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_MOVES = 24,
    MOST_VALUES = 5 * MOST_MOVES,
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
    int64_t partitions;
    weir_status status;
};

static int64_t pick(struct program *program, int64_t low, int64_t high)
{
    return random_between(&program->state, low, high);
}

static int ranks_of(const struct program *program)
{
    return weir_session_resources(program->session)->ranks;
}

/* A layout of `rows`, or with WEIR_UNKNOWN of any number: even, or with random homes and empty
 * blocks. */
static weir_layout *random_layout(struct program *program, int64_t rows)
{
    int64_t *sizes = NULL;
    int *homes = NULL;
    int64_t blocks = 0;
    int64_t total = 0;
    for (int64_t wanted = pick(program, 1, MOST_BLOCKS), homed = 0;
         rows == WEIR_UNKNOWN ? blocks < wanted : total < rows;) {
        int64_t size =
            blocks > 0 && pick(program, 0, 9) == 0 ? 0 : pick(program, 1, program->most_rows);
        total += *WEIR_APPEND(sizes, blocks) =
            rows == WEIR_UNKNOWN ? size : weir_min(size, rows - total);
        *WEIR_APPEND(homes, homed) = (int)pick(program, 0, ranks_of(program) - 1);
    }
    int64_t kind = pick(program, 0, 3);
    int64_t even_rows = weir_divide_up(program->most_rows, pick(program, 1, 4));
    weir_layout *layout = kind == 0   ? weir_layout_even(total, even_rows, ranks_of(program))
                          : kind == 1 ? weir_layout_dealt(total, even_rows, ranks_of(program))
                                      : weir_layout_create(blocks, sizes, homes);
    free(sizes);
    free(homes);
    return program->layouts[program->layout_count++] = layout;
}

/* Now and then another routing, or some of the ranks. `ranks` has room for three. */
static weir_placement random_placement(struct program *program, const weir_filter *filter,
                                       int *ranks)
{
    weir_placement placement = {.ranks = ranks};
    if (filter->route || filter == &toy_select)
        return placement;
    if (pick(program, 0, 3) == 0) {
        placement.rank_count = (int)pick(program, 1, weir_min(ranks_of(program), 3));
        for (int r = 0, first = (int)pick(program, 0, 4); r < placement.rank_count; r++)
            ranks[r] = (first + r) % ranks_of(program);
    }
    bool has_routing = filter->routing || filter == &toy_carry || filter == &toy_tap;
    int64_t kind = has_routing ? 0 : pick(program, filter == &toy_hoard ? 5 : 0, 7);
    if (kind >= 6)
        placement.routing = kind == 6 ? WEIR_BY_ROUND_ROBIN : WEIR_BY_DEMAND;
    if (kind == 6)
        placement.copies = pick(program, 0, 4);
    if (pick(program, 0, 9) == 0)
        placement.device = WEIR_DEVICE_CPU;
    return placement;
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
    toy.block_rows = pick(program, weir_divide_up(program->most_rows, 8), program->most_rows);
    toy.partitions = program->partitions;
    toy.copies = pick(program, 1, 4);
    toy.calls = pick(program, 1, 12);

    int ranks[3];
    weir_placement placement = random_placement(program, filter, ranks);
    weir_stream *outputs[2] = {0};
    struct table tables[2] = {0};
    weir_graph_add_placed(program->graph, filter, &toy, (weir_stream *[]){x->stream, y->stream},
                          (first >= 0) + (second >= 0), outputs, &placement);
    program->status = weir_graph_status(program->graph); /* adding may have run it */
    if (program->status == WEIR_OK)
        interpret(filter, &toy, (struct table[]){x->expected, y->expected},
                  first >= 0 ? layout_of(x) : NULL, tables);
    int number = program->count;
    for (int output = 0; output < weir_filter_output_count(filter); output++)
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
    for (int v = program->count - 1; v >= 0 && program->status == WEIR_OK; v--)
        compare(program, &program->values[v]);
}

/* Mixes a stream with itself, with its own descendant, or with a source that is cut otherwise. */
static void mix_with_kin(struct program *program, int x)
{
    static const weir_filter *const kin[] = {&toy_map, &toy_stencil, &toy_recut};
    int64_t kind = pick(program, 0, 4);
    int y = x;
    if (kind < 3)
        y = apply(program, kin[kind], NULL, x, -1);
    else if (kind == 3)
        y = apply(program, &toy_source, random_layout(program, program->values[x].expected.rows),
                  -1, -1);
    bool swaps = pick(program, 0, 1);
    apply(program, &toy_mix, NULL, swaps ? y : x, swaps ? x : y);
    if (y != x)
        forget(program, y);
}

static void diamond(struct program *program, int x)
{
    int total = apply(program, pick(program, 0, 2) ? &toy_total : &toy_hoard, NULL, x, -1);
    apply(program, &toy_offset, NULL, x, total);
    if (pick(program, 0, 3) > 0)
        forget(program, total);
}

/* One or two readers of a labelled stream, which may be an array by the time of the second. */
static void shuffle(struct program *program, int x)
{
    program->partitions = pick(program, 1, 9);
    int labelled = apply(program, &toy_label, NULL, x, -1);
    for (int64_t readers = pick(program, 1, 2); readers > 0; readers--)
        apply(program, pick(program, 0, 1) ? &toy_digest : &toy_collect, NULL, labelled, -1);
    forget(program, labelled);
}

static void make_move(struct program *program)
{
    static const weir_filter *const by_rows[] = {
        &toy_map, &toy_map, &toy_host_map, &toy_stencil, &toy_stencil, &toy_repeat, &toy_carry};
    static const weir_filter *const routed[] = {&toy_scatter, &toy_spread, &toy_exchange};
    int64_t kind = pick(program, 0, program->count > 0 ? 17 : 1);
    if (kind == 0)
        apply(program, &toy_source, random_layout(program, WEIR_UNKNOWN), -1, -1);
    else if (kind == 1)
        apply(program, &toy_tap, NULL, -1, -1);
    if (kind <= 1)
        return;
    int x = pick(program, 0, 1) ? program->count - 1 : (int)pick(program, 0, program->count - 1);
    if (kind <= 8)
        apply(program, by_rows[kind - 2], NULL, x, -1);
    else if (kind <= 11 && program->values[x].expected.rows > 0)
        apply(program, routed[kind - 9], random_layout(program, WEIR_UNKNOWN), x, -1);
    else if (kind <= 13)
        diamond(program, x);
    else if (kind <= 15)
        mix_with_kin(program, x);
    else if (kind == 16)
        shuffle(program, x);
    else
        apply(program, &toy_select, NULL, x, -1);
    if (pick(program, 0, 2) > 0)
        forget(program, x);
    if (kind == 17 || pick(program, 0, 9) == 0)
        run(program);
}

weir_status run_program(weir_session *session, uint64_t seed)
{
    /* Mostly small blocks, but also ones that are sliced, spilled directly and sent in pieces. */
    static const int64_t sizes[] = {1, 5, 40, 40, 700, 700, 9000};
    struct program program = {.session = session, .seed = seed, .state = scramble(seed)};
    program.graph = weir_graph_create(session);
    program.most_rows = sizes[pick(&program, 0, sizeof sizes / sizeof *sizes - 1)];
    program.cols = pick(&program, 1, MOST_TOY_COLS);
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
