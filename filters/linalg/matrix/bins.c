/* The filter that orders a run by bin, and the driver's table of where each bin lies. */
#include "filters/linalg/matrix/bins.h"

#include <stdlib.h>
#include <string.h>

enum {
    RUNS,
    STARTS,
    OUTPUT_COUNT
};

/* One use of the filter. Task i reads `regions[first[i]]` up to `regions[first[i + 1]]`. */
typedef struct matrix_binning {
    const matrix_bins *bins;
    bool mirror;
    weir_region *regions;
    int64_t region_count;
    int64_t *first;
    int64_t first_count;
    int64_t entries;
    weir_layout *runs;
    weir_stream *outputs[OUTPUT_COUNT];
} matrix_binning;

static weir_status bin_describe(weir_setup *setup)
{
    const matrix_binning *binning = setup->params;
    setup->tasks = binning->runs;
    setup->outputs[RUNS] = matrix_blocks(WEIR_I64, MATRIX_WORDS(weir_entry), binning->runs);
    setup->outputs[STARTS] = matrix_reports(binning->bins->count + 1);
    return WEIR_OK;
}

static void bin_route(weir_route *route)
{
    const matrix_binning *binning = route->params;
    for (int64_t i = binning->first[route->index]; i < binning->first[route->index + 1]; i++)
        weir_route_add(route, binning->regions[i]);
}

/* Advances the cursor of each entry's bin, and first stores the entry there if there is a `run`.
 * It is inlined so that counting and placing each get a loop of their own. */
__attribute__((always_inline)) static inline void deal(const matrix_binning *binning,
                                                       weir_view input, int64_t *restrict cursors,
                                                       weir_entry *restrict run)
{
    const weir_entry *entries = input.data;
    int64_t first_key = binning->bins->keys.first;
    int shift = binning->bins->shift;
    bool mirror = binning->mirror;

    for (int64_t i = 0; i < input.rows; i++) {
        weir_entry entry = entries[i];
        if (mirror && entry.value == 0)
            continue;
        int64_t at = cursors[(matrix_key(entry.row, matrix_col(entry)) - first_key) >> shift]++;
        if (run)
            run[at] = entry;
        if (!mirror || entry.row == entry.col)
            continue;
        at = cursors[(matrix_key(entry.col, entry.row) - first_key) >> shift]++;
        if (run)
            run[at] = (weir_entry){entry.col, entry.row | MATRIX_MIRRORED, entry.value};
    }
}

static void distribute(const matrix_binning *binning, weir_view input, weir_entry *run,
                       int64_t *starts)
{
    /* Each cursor moves from its bin's start to its end, which is the start of the next. */
    int64_t *cursors = starts + 1;
    deal(binning, input, cursors, NULL);
    int64_t total = 0;
    for (int bin = 0; bin < binning->bins->count; bin++) {
        int64_t size = cursors[bin];
        cursors[bin] = total;
        total += size;
    }
    deal(binning, input, cursors, run);
}

/* Sums entries of one key into one for each triangle that they came from. */
static int64_t collapse(weir_view input, weir_entry *run)
{
    const weir_entry *entries = input.data;
    int64_t count = 0;
    for (int64_t i = 0; i < input.rows; i++) {
        int64_t at = 0;
        while (at < count && run[at].col != entries[i].col)
            at++;
        if (at < count)
            run[at].value += entries[i].value;
        else
            run[count++] = entries[i];
    }
    return count;
}

static weir_status bin_cpu(weir_task *task)
{
    const matrix_binning *binning = weir_task_params(task);
    const matrix_bins *bins = binning->bins;
    weir_entry *run = weir_task_output(task, RUNS).data;
    int64_t *starts = weir_task_output(task, STARTS).data;

    memset(starts, 0, (size_t)(bins->count + 1) * sizeof *starts);
    if (bins->keys.first == bins->keys.last)
        starts[1] = collapse(weir_task_input(task, 0), run);
    else
        distribute(binning, weir_task_input(task, 0), run, starts);
    weir_task_shrink(task, RUNS, starts[bins->count]);
    return WEIR_OK;
}

static const weir_filter bin_filter = {
    .name = "bin_entries",
    .help = "Order runs of matrix entries by ranges of rows or columns",
    .inputs = {{"entries", WEIR_I64, WEIR_REGIONS}},
    .outputs = {{"runs", WEIR_I64, WEIR_BLOCK, .shrinks = true}, {"starts", WEIR_I64, WEIR_BLOCK}},
    .params_size = sizeof(matrix_binning),
    .describe = bin_describe,
    .route = bin_route,
    .cpu = bin_cpu,
};

static int64_t starts_bytes(const matrix_bins *bins)
{
    return (bins->count + 1) * (int64_t)sizeof(int64_t);
}

/* The most entries that a task can read, when it may write `copies` of each. */
static int64_t run_capacity(const matrix_bins *bins, int64_t copies)
{
    int64_t room = bins->plan->task_bytes - starts_bytes(bins) - 3 * MATRIX_PAGE;
    return room / ((1 + copies) * MATRIX_ENTRY_BYTES);
}

/* Appends a region to the input, starting a new task after every `run_entries`. */
static void binning_add(matrix_binning *binning, weir_region region, int64_t run_entries)
{
    while (region.rows > 0) {
        int64_t filled = binning->entries % run_entries;
        int64_t taken = weir_min(region.rows, run_entries - filled);
        if (filled == 0)
            *WEIR_APPEND(binning->first, binning->first_count) = binning->region_count;
        *WEIR_APPEND(binning->regions, binning->region_count) =
            (weir_region){region.first_row, taken};
        binning->entries += taken;
        region = (weir_region){region.first_row + taken, region.rows - taken};
    }
}

static void binning_record(matrix_bins *bins, weir_graph *graph, weir_stream *input,
                           int64_t run_entries)
{
    matrix_binning *binning = bins->recorded;
    int64_t copies = binning->mirror ? 2 : 1;
    *WEIR_APPEND(binning->first, binning->first_count) = binning->region_count;
    binning->bins = bins;
    binning->runs = weir_layout_even(copies * binning->entries, copies * run_entries,
                                     weir_session_resources(bins->session)->ranks);
    weir_graph_add(graph, &bin_filter, binning, &input, 1, binning->outputs);
}

static void binning_destroy(matrix_binning *binning)
{
    if (!binning)
        return;
    for (int i = 0; i < OUTPUT_COUNT; i++)
        weir_stream_release(binning->outputs[i]);
    weir_layout_release(binning->runs);
    free(binning->regions);
    free(binning->first);
    free(binning);
}

/* Equal runs, as few as fit, in a number that the ranks share evenly. */
static int64_t even_run(const matrix_bins *bins, int64_t entries, int64_t copies)
{
    int ranks = weir_session_resources(bins->session)->ranks;
    int64_t runs = weir_round_up(weir_divide_up(entries, run_capacity(bins, copies)), ranks);
    return weir_max(weir_divide_up(entries, runs), bins->plan->piece_entries / 4);
}

void matrix_bins_record(matrix_bins *bins, weir_graph *graph, weir_stream *input)
{
    int64_t entries = input ? weir_stream_description(input)->rows : 0;
    if (entries == 0)
        return;
    int64_t run_entries = even_run(bins, entries, 2);
    bins->recorded = weir_allocate(1, sizeof *bins->recorded);
    bins->recorded->mirror = true;
    binning_add(bins->recorded, (weir_region){0, entries}, run_entries);
    binning_record(bins, graph, input, run_entries);
}

static void append_run(matrix_bins *bins, const int64_t *starts)
{
    int64_t *placed = weir_allocate(bins->count + 1, sizeof *placed);
    int64_t first_row = bins->before[bins->count];
    for (int bin = 0; bin <= bins->count; bin++) {
        placed[bin] = first_row + starts[bin];
        bins->before[bin] += starts[bin];
    }
    *WEIR_APPEND(bins->starts, bins->run_count) = placed;
}

/* Reads the starts of a few runs at a time, so that they are never held twice. */
static weir_status read_starts(matrix_bins *bins, weir_stream *array)
{
    int64_t runs = weir_stream_description(array)->rows;
    int64_t step = weir_min(runs, WEIR_MIB / starts_bytes(bins));
    int64_t *starts = weir_allocate(step, (size_t)starts_bytes(bins));
    weir_status status = WEIR_OK;

    for (int64_t first = 0; first < runs && !status; first += step) {
        weir_region region = {first, weir_min(step, runs - first)};
        status = weir_array_read(bins->session, array, region, starts);
        if (!status)
            status = weir_budget_charge(bins->session, region.rows * starts_bytes(bins),
                                        "the index of the sorted entries");
        for (int64_t run = 0; run < region.rows && !status; run++)
            append_run(bins, starts + run * (bins->count + 1));
    }
    free(starts);
    return status;
}

weir_status matrix_bins_collect(matrix_bins *bins)
{
    matrix_binning *binning = bins->recorded;
    if (!binning)
        return WEIR_OK;
    weir_status status = read_starts(bins, binning->outputs[STARTS]);
    *WEIR_APPEND(bins->parts, bins->part_count) = weir_stream_retain(binning->outputs[RUNS]);
    binning_destroy(binning);
    bins->recorded = NULL;
    return status;
}

void matrix_bins_seal(matrix_bins *bins)
{
    if (bins->part_count > 0)
        bins->entries = weir_array_join(bins->session, bins->parts, bins->part_count);
}

matrix_keys matrix_bins_keys(const matrix_bins *bins, matrix_span span)
{
    int64_t first = bins->keys.first + ((int64_t)span.first << bins->shift);
    int64_t last = bins->keys.last;
    if (span.end < bins->count)
        last = bins->keys.first + ((int64_t)span.end << bins->shift) - 1;
    int64_t row_end = matrix_key(last >> MATRIX_ROW_SHIFT, bins->plan->rows - 1);
    return (matrix_keys){first, weir_min(last, row_end)};
}

weir_status matrix_bins_refine(const matrix_bins *bins, matrix_span span, matrix_bins **finer)
{
    matrix_bins *fine = matrix_bins_create(bins->session, bins->plan, matrix_bins_keys(bins, span));
    int64_t run_entries = even_run(fine, matrix_bins_entries(bins, span), 1);
    fine->recorded = weir_allocate(1, sizeof *fine->recorded);
    for (int64_t run = 0; run < bins->run_count; run++)
        binning_add(fine->recorded, matrix_bins_region(bins, run, span), run_entries);

    weir_graph *graph = weir_graph_create(bins->session);
    binning_record(fine, graph, bins->entries, run_entries);
    weir_status status = weir_graph_run(graph);
    weir_graph_destroy(graph);
    if (!status)
        status = matrix_bins_collect(fine);
    if (status) {
        matrix_bins_destroy(fine);
        return status;
    }
    matrix_bins_seal(fine);
    *finer = fine;
    return WEIR_OK;
}

matrix_bins *matrix_bins_create(weir_session *session, const matrix_plan *plan, matrix_keys keys)
{
    int shift = matrix_keys_rows(keys) > 1 ? MATRIX_ROW_SHIFT : 0;
    while ((keys.last - keys.first) >> shift >= plan->bins)
        shift++;

    matrix_bins *bins = weir_allocate(1, sizeof *bins);
    *bins = (matrix_bins){.session = session, .plan = plan, .keys = keys, .shift = shift};
    bins->count = (int)((keys.last - keys.first) >> shift) + 1;
    bins->before = weir_allocate(bins->count + 1, sizeof *bins->before);
    return bins;
}

void matrix_bins_destroy(matrix_bins *bins)
{
    if (!bins)
        return;
    binning_destroy(bins->recorded);
    weir_stream_release(bins->entries);
    for (int64_t i = 0; i < bins->part_count; i++)
        weir_stream_release(bins->parts[i]);
    for (int64_t run = 0; run < bins->run_count; run++)
        free(bins->starts[run]);
    weir_budget_refund(bins->session, bins->run_count * starts_bytes(bins));
    free(bins->parts);
    free(bins->starts);
    free(bins->before);
    free(bins);
}
