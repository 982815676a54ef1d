/* What the budget means for LAF: the least that works, the block sizes, and what operations cost.
 */
#include "filters/linalg/partition.h"

#include <math.h>

enum {
    BUFFER_SLACK = 4096,
    BLOCK_STEP = 2 << 20, /* blocks of one round size take over each other's buffers */
    USUAL_NEIGHBOURS = 8, /* panels of x that one panel of y reads */
    LARGEST_RESIDENT_BLOCK = 256 << 20,
    LARGEST_SWEPT_BLOCK = 32 << 20,
};

/* Rates of a current server core, disk and GPU. They only rank a solver's choices, so the ratios
 * matter and the precision does not. */
static const double entry_seconds = 0.6e-9, entry_column_seconds = 0.14e-9;
static const double gpu_entry_seconds = 3e-12, gpu_entry_column_seconds = 1e-12;
static const double core_bytes_per_second = 12e9, node_bytes_per_second = 150e9;
static const double disk_bytes_per_second = 2e9;
static const double gpu_bytes_per_second = 2.4e12, link_bytes_per_second = 10e9;
static const double task_seconds = 2e-6, launch_seconds = 6e-6, exchange_seconds = 15e-6;

static int64_t vector_bytes(int64_t rows, int64_t columns)
{
    return rows * columns * (int64_t)sizeof(double);
}

/* A product's vectors: one band of x, or one panel if that is more, and three panels. */
static int64_t product_vector_bytes(int64_t rows, int64_t panel_rows, int width)
{
    int64_t x_rows = weir_min(rows, weir_max(WEIR_BAND_COLS, panel_rows));
    return weir_budget_buffer(vector_bytes(x_rows, width)) +
           3 * weir_budget_buffer(vector_bytes(weir_min(rows, panel_rows), width)) +
           2 * (int64_t)BUFFER_SLACK;
}

/* Whole bands, or an equal part of one, so that few tiles read across two panels. */
static int64_t round_panel(int64_t rows)
{
    if (rows >= WEIR_BAND_COLS)
        return rows / WEIR_BAND_COLS * WEIR_BAND_COLS;
    int64_t rounded = WEIR_GROUP_ROWS;
    while (2 * rounded <= rows)
        rounded *= 2;
    return rounded;
}

/* A panel takes every tile that touches it, whole, and costs tasks and tables. Below this height a
 * large matrix would be read many times in each pass, and its plans would outweigh its vectors. */
static int64_t least_panel_rows(int64_t rows)
{
    int64_t few_panels = weir_min(rows / 16, WEIR_BAND_COLS / 4);
    return round_panel(weir_min(weir_max(few_panels, rows / 256), WEIR_BAND_COLS));
}

/* A panel of every column, with room to round its buffers up and to write it out, and a Gram matrix
 * with its partial. */
static int64_t basis_bytes(int64_t panel_rows, weir_laf_demand demand)
{
    int64_t panel = vector_bytes(panel_rows, demand.columns);
    int64_t small = vector_bytes(demand.columns, WEIR_MAX_WIDTH);
    return panel + panel / 2 + 3 * small + 4 * (int64_t)BUFFER_SLACK;
}

int64_t weir_laf_least_memory(const weir_matrix_facts *facts, weir_laf_demand demand)
{
    int64_t stored = facts->stored_bytes > 0
                         ? facts->stored_bytes
                         : weir_tiles_limits(facts->nonzeros, facts->rows, facts->rows).bytes;
    int64_t tile = weir_min(stored, WEIR_TILE_MAX_BYTES);
    int64_t panel_rows = least_panel_rows(facts->rows);
    int64_t product = tile + tile / 4 + product_vector_bytes(facts->rows, panel_rows, demand.width);
    return weir_max(product, basis_bytes(panel_rows, demand));
}

static int64_t task_room(weir_session *session)
{
    int64_t gpu = weir_session_resources(session)->gpu_memory;
    return gpu > 0 ? weir_min(gpu, weir_budget_usable(session)) : weir_budget_usable(session);
}

struct block_sizes choose_block_sizes(weir_session *session, const weir_matrix_facts *facts,
                                      weir_laf_demand demand)
{
    const weir_resources *resources = weir_session_resources(session);
    int64_t room = task_room(session);
    int64_t share =
        (facts->stored_bytes + vector_bytes(facts->rows, demand.columns)) / resources->ranks;
    int64_t matrix_bytes = share <= room ? weir_min(room / 4, LARGEST_RESIDENT_BLOCK)
                                         : weir_min(room / 16, LARGEST_SWEPT_BLOCK);

    /* A task on the whole basis takes a quarter of the room, so others can load meanwhile. It may
     * take more to span a band, as narrower panels make the product gather x and repeat tiles. */
    int64_t all_rows = room / vector_bytes(1, weir_max(demand.columns, 4 * (int64_t)demand.width));
    int64_t panel_rows =
        all_rows * 3 / 4 >= WEIR_BAND_COLS ? weir_max(all_rows / 4, WEIR_BAND_COLS) : all_rows / 4;
    if (resources->block_bytes > 0) {
        matrix_bytes = weir_min(resources->block_bytes, weir_min(room / 4, WEIR_GIB));
        panel_rows = weir_min(panel_rows, resources->block_bytes / vector_bytes(1, demand.width));
    }
    int64_t least_rows = least_panel_rows(facts->rows);
    panel_rows = weir_max(round_panel(panel_rows), least_rows);
    int64_t most = weir_budget_usable(session) - WEIR_TILE_MAX_BYTES * 5 / 4;
    while (panel_rows > least_rows &&
           product_vector_bytes(facts->rows, panel_rows, demand.width) > most)
        panel_rows = round_panel(panel_rows / 2);
    int64_t left = room - product_vector_bytes(facts->rows, panel_rows, demand.width);
    matrix_bytes = weir_min(matrix_bytes, left / 2);
    if (matrix_bytes > BLOCK_STEP)
        matrix_bytes -= matrix_bytes % BLOCK_STEP;
    return (struct block_sizes){room, panel_rows, left / 4 / vector_bytes(1, demand.width),
                                matrix_bytes};
}

weir_status choose_lone_panels(weir_session *session, int64_t rows, weir_laf_demand demand,
                               int64_t *panel_rows)
{
    demand.columns = (int)weir_max(demand.columns, 4 * (int64_t)demand.width);
    int64_t least_rows = least_panel_rows(rows);
    int64_t usual =
        weir_session_block_rows(session, (weir_description){WEIR_F64, rows, demand.width});
    int64_t most = task_room(session) / 4 / vector_bytes(1, demand.columns);
    *panel_rows = weir_max(round_panel(weir_min(usual, most)), least_rows);
    return weir_budget_require(session, basis_bytes(least_rows, demand), "these vectors");
}

double product_core_seconds(const weir_matrix_facts *facts, int width)
{
    return (double)facts->nonzeros * (entry_seconds + entry_column_seconds * width);
}

/* One rank's share of the data, in bytes, and of a product's tasks. */
struct load {
    double matrix, block, basis;
    double tasks;
};

/* The seconds that a link adds when only `room` bytes stay on its near side. Vectors are counted in
 * first: they are written as well as read. */
static weir_laf_costs overflow_costs(struct load load, int width, double room, double rate)
{
    double kept = 0.7 * room; /* the rest is in transit */
    double blocks_out = fmax(1 - kept / (3 * load.block), 0);
    double basis_out = fmax(1 - kept / load.basis, 0);
    double matrix_out = load.matrix + load.basis <= room
                            ? 0
                            : fmax(load.matrix - fmax(kept - 3 * load.block, 0), 0);
    if (load.matrix + load.basis > room && matrix_out > 0)
        basis_out = fmax(basis_out, fmin(matrix_out / load.basis, 1));
    return (weir_laf_costs){.pass = (matrix_out + 4 * load.block * blocks_out) / rate,
                            .column = load.block / width * basis_out / rate};
}

static weir_laf_costs arithmetic_costs(const weir_resources *resources,
                                       const weir_matrix_facts *facts, struct load load, int width)
{
    if (resources->gpu_memory > 0) {
        double entry = gpu_entry_seconds + gpu_entry_column_seconds * width;
        double entries = (double)facts->nonzeros / resources->ranks;
        return (weir_laf_costs){entries * entry + load.block / gpu_bytes_per_second +
                                    load.tasks * launch_seconds,
                                load.block / width / gpu_bytes_per_second, 10 * launch_seconds};
    }
    double entries = product_core_seconds(facts, width) / resources->threads / resources->ranks;
    double rate = fmin(resources->threads * core_bytes_per_second,
                       node_bytes_per_second * resources->nodes / resources->ranks);
    return (weir_laf_costs){entries + 2 * load.block / rate + load.tasks * task_seconds,
                            load.block / width / rate, 10 * task_seconds};
}

/* Reading takes cores and memory bandwidth too, so the shorter of the two is not quite hidden. */
static double overlapped(double arithmetic, double reading)
{
    return fmax(arithmetic, reading) + 0.25 * fmin(arithmetic, reading);
}

weir_laf_costs weir_laf_estimate(weir_session *session, const weir_matrix_facts *facts,
                                 weir_laf_demand demand)
{
    const weir_resources *resources = weir_session_resources(session);
    double ranks = resources->ranks;
    double matrix =
        facts->stored_bytes > 0 ? (double)facts->stored_bytes : 10 * (double)facts->nonzeros;
    double column = (double)vector_bytes(facts->rows, 1) / ranks;
    double panels = ceil((double)facts->rows / ranks /
                         (double)choose_block_sizes(session, facts, demand).panel_rows);
    struct load load = {matrix / ranks, column * demand.width, column * demand.columns,
                        panels * fmin(panels * ranks, USUAL_NEIGHBOURS)};
    weir_laf_costs costs = arithmetic_costs(resources, facts, load, demand.width);

    double host = (double)weir_budget_usable(session);
    double gpu = (double)resources->gpu_memory;
    if (gpu > 0) {
        weir_laf_costs link = overflow_costs(load, demand.width, gpu, link_bytes_per_second);
        costs.pass += link.pass;
        costs.column += link.column;
    }
    weir_laf_costs disk = overflow_costs(load, demand.width, fmax(host, gpu),
                                         disk_bytes_per_second * resources->nodes / ranks);
    double exchange = resources->ranks > 1 ? exchange_seconds : 0;
    return (weir_laf_costs){overlapped(costs.pass, disk.pass) + exchange,
                            overlapped(costs.column, disk.column), costs.read + 6 * exchange};
}
