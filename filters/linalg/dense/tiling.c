/* Sizes the tasks of a dense product. A sweep reads b once in each round, so a round holds as many
 * rows as the budget allows. BLAS packs b anew for each task, so a round has only as many blocks as
 * keep the workers busy. */
#include "filters/linalg/dense/tiling.h"

enum {
    SMALL_FACTOR_BYTES = 32 << 20,
    CACHED_BYTES = 512 << 10,
    USUAL_BLOCK_BYTES = 8 << 20,
    HELD_PERCENT = 54, /* the rest is for b, and for the next round to load while this one ends */
    STEP_SHARE = 12,
    C_BLOCK_SHARE = 7,

    /* Packing b costs about as much as multiplying 8 rows by it. */
    ROW_UNIT = 8,
    FEW_ROWS = 32,
    ENOUGH_ROWS = 256,
    MOST_CPU_ROWS = 1024,
    MOST_GPU_ROWS = 4096,

    FREE_LIST_BYTES = 4 << 20, /* for the tasks, beyond a share of the budget */
    LIST_SHARE = 8,
    BUFFER_SLACK = 4096,
};

struct machine {
    const weir_resources *resources;
    int64_t room;
};

static int64_t power_of_two_within(int64_t most)
{
    int64_t power = 1;
    while (2 * power <= most)
        power *= 2;
    return power;
}

static int64_t most_rows(struct machine machine)
{
    return machine.resources->gpu_memory > 0 ? MOST_GPU_ROWS : MOST_CPU_ROWS;
}

/* The rows to read at a time. A power of two lines up with the blocks of most streams. */
static int64_t step_rows(struct machine machine, int64_t row_bytes)
{
    row_bytes = weir_max(row_bytes, 1);
    int64_t asked = machine.resources->block_bytes;
    int64_t wanted = asked > 0 ? asked / row_bytes
                               : weir_max(most_rows(machine) / 2, USUAL_BLOCK_BYTES / row_bytes);
    return power_of_two_within(weir_min(wanted, machine.room / STEP_SHARE / row_bytes));
}

/* Sizes a method that takes rows of `row_bytes` in all, once each, beside one small matrix. */
static void cut_stream(struct tiling *tiling, struct machine machine, int64_t row_bytes,
                       int64_t a_block_rows)
{
    const struct product_shape *shape = &tiling->shape;
    bool sums = tiling->method == PRODUCT_BY_SUM;
    int64_t workers = (int64_t)machine.resources->threads * machine.resources->ranks;
    int64_t share = (sums ? shape->inner : shape->rows) / (4 * workers);
    int64_t small_bytes = (sums ? shape->rows : shape->inner) * shape->cols * shape->sample_bytes;
    bool packs_much = shape->cols > 1 && small_bytes > CACHED_BYTES / 8;
    tiling->grain =
        packs_much ? power_of_two_within(weir_clamp(share, FEW_ROWS, ENOUGH_ROWS)) : ROW_UNIT;

    int64_t rows = step_rows(machine, row_bytes);
    bool too_large = a_block_rows > machine.room / 4 / weir_max(row_bytes, 1);
    bool too_small = packs_much && a_block_rows < weir_min(tiling->grain, rows);
    tiling->block_rows = too_large || too_small ? rows : 0;
}

/* One for each worker, or more if they would be too large for the filters that read c. */
static int64_t blocks_for(struct machine machine, int64_t c_bytes)
{
    int64_t least = weir_max(weir_divide_up(c_bytes, machine.room / C_BLOCK_SHARE + 1), 2);
    return weir_round_up(least, machine.resources->gpu_memory > 0 ? 1 : machine.resources->threads);
}

/* Makes the rounds equal, so that the last one has work for every worker too. */
static void cut_rounds(struct tiling *tiling, struct machine machine)
{
    const struct product_shape *shape = &tiling->shape;
    int ranks = machine.resources->ranks;
    int64_t c_row = shape->cols * shape->sample_bytes;
    int64_t a_row = shape->transpose_a ? 0 : shape->inner * shape->sample_bytes;
    int64_t share = weir_max(weir_divide_up(shape->rows, ranks), 1);
    int64_t held = weir_max(machine.room / 100 * HELD_PERCENT / (a_row + c_row), 1);
    int64_t rounds = weir_divide_up(share, held);
    int64_t blocks = blocks_for(machine, weir_divide_up(share, rounds) * c_row);
    rounds = weir_max(rounds, weir_divide_up(share, blocks * most_rows(machine)));

    int64_t rows = weir_round_up(weir_divide_up(share, rounds * blocks), ROW_UNIT);
    int64_t most = weir_min(weir_divide_up(held, 2), machine.room / C_BLOCK_SHARE / c_row);
    tiling->block_rows = weir_clamp(weir_max(rows, FEW_ROWS), 1, most);
    if (tiling->block_rows < rows)
        blocks = weir_divide_up(share, rounds * tiling->block_rows);
    tiling->round_blocks = weir_clamp((held + held / 8) / tiling->block_rows, 1, blocks) * ranks;
}

/* A task reads whole stored rows, so only an axis that is the rows of a or b is cut into steps. */
static void cut_sweep(struct tiling *tiling, struct machine machine)
{
    const struct product_shape *shape = &tiling->shape;
    int64_t swept = (shape->transpose_a ? shape->rows : 0) + (shape->transpose_b ? 0 : shape->cols);
    tiling->inner_step =
        swept > 0 ? step_rows(machine, swept * shape->sample_bytes) : weir_max(shape->inner, 1);
    tiling->col_step =
        shape->transpose_b ? step_rows(machine, shape->inner * shape->sample_bytes) : shape->cols;
    cut_rounds(tiling, machine);
}

static struct tiling cut(struct product_shape shape, struct machine machine, int64_t a_block_rows)
{
    struct tiling tiling = {shape, PRODUCT_BY_SWEEP};
    int64_t c_row = shape.cols * shape.sample_bytes;
    bool small_b = shape.inner <= weir_min(machine.room / 4, SMALL_FACTOR_BYTES) / c_row;
    bool small_c = shape.rows <= weir_min(machine.room / 16, CACHED_BYTES) / c_row;
    if (!shape.transpose_a && small_b && shape.inner > 0) {
        tiling.method = PRODUCT_BY_ROWS;
        cut_stream(&tiling, machine, shape.inner * shape.sample_bytes + c_row, a_block_rows);
    } else if (shape.transpose_a && !shape.transpose_b && small_c && shape.rows > 0) {
        tiling.method = PRODUCT_BY_SUM;
        cut_stream(&tiling, machine, shape.rows * shape.sample_bytes + c_row, a_block_rows);
    } else {
        cut_sweep(&tiling, machine);
    }
    return tiling;
}

static int64_t sweep_blocks(const struct tiling *tiling)
{
    return weir_divide_up(tiling->shape.rows, tiling->block_rows);
}

static int64_t inner_steps(const struct tiling *tiling)
{
    return weir_divide_up(tiling->shape.inner, tiling->inner_step);
}

static int64_t sweep_steps(const struct tiling *tiling)
{
    return inner_steps(tiling) * weir_divide_up(tiling->shape.cols, tiling->col_step);
}

/* Whether there is room for a stored row of each matrix, and for the list of the tasks. */
static bool fits(const struct tiling *tiling, struct machine machine)
{
    const struct product_shape *shape = &tiling->shape;
    int64_t samples = shape->cols + (shape->transpose_a ? shape->rows : shape->inner) +
                      (shape->transpose_b ? shape->inner : shape->cols);
    if (samples * shape->sample_bytes + 4 * (int64_t)BUFFER_SLACK > machine.room * 2 / 3)
        return false;
    if (tiling->method != PRODUCT_BY_SWEEP)
        return true;
    int64_t most_tasks = (FREE_LIST_BYTES + machine.room / LIST_SHARE) / SWEEP_TASK_BYTES;
    return sweep_blocks(tiling) <= most_tasks / weir_max(sweep_steps(tiling), 1);
}

weir_status tiling_choose(weir_session *session, struct product_shape shape, int64_t a_block_rows,
                          struct tiling *tiling)
{
    const weir_resources *resources = weir_session_resources(session);
    int64_t usable = weir_budget_usable(session);
    struct machine machine = {resources, usable};
    if (resources->gpu_memory > 0)
        machine.room = weir_min(usable, resources->gpu_memory);
    *tiling = cut(shape, machine, a_block_rows);
    while (!fits(tiling, machine) && machine.room < INT64_MAX / 4) {
        /* Tasks that outgrow a small GPU budget run on the CPU. */
        int64_t more = machine.room + machine.room / 16 + BUFFER_SLACK;
        machine.room = machine.room < usable ? weir_min(more, usable) : more;
        *tiling = cut(shape, machine, a_block_rows);
    }
    /* A larger budget gives BLAS a larger workspace, so the advice leaves a margin. */
    return machine.room <= usable ? WEIR_OK
                                  : weir_budget_require(session, machine.room + machine.room / 3,
                                                        "a product of these matrices");
}

int64_t sweep_tasks(const struct tiling *tiling)
{
    return sweep_blocks(tiling) * sweep_steps(tiling);
}

static weir_region nth_part(int64_t number, int64_t step, int64_t count)
{
    return (weir_region){number * step, weir_min(step, count - number * step)};
}

struct tile sweep_tile(const struct tiling *tiling, int64_t task)
{
    int64_t steps = sweep_steps(tiling);
    int64_t round = task / (steps * tiling->round_blocks);
    int64_t place = task % (steps * tiling->round_blocks);
    int64_t first_block = round * tiling->round_blocks;
    int64_t blocks = weir_min(tiling->round_blocks, sweep_blocks(tiling) - first_block);
    int64_t block = first_block + place % blocks;

    /* Every other round goes backwards, to start with the part of b that is still in memory. */
    int64_t step = round % 2 ? steps - 1 - place / blocks : place / blocks;
    return (struct tile){
        .block = block,
        .rows = nth_part(block, tiling->block_rows, tiling->shape.rows),
        .cols = nth_part(step / inner_steps(tiling), tiling->col_step, tiling->shape.cols),
        .inner = nth_part(step % inner_steps(tiling), tiling->inner_step, tiling->shape.inner),
    };
}
