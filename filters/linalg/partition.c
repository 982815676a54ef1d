/* Cuts the rows among ranks and panels, and groups the tiles into blocks in the order of a sweep.
 *
 * A sweep takes as many panels of y as fit in a third of the budget, and passes the panels of x
 * over them once. It starts with the diagonal and ends with what other ranks have to send. */
#include "filters/linalg/partition.h"

#include <stdlib.h>

enum {
    ROW_WEIGHT = 12,   /* a row's vector work, in matrix entries */
    MOST_CLASSES = 16, /* for each panel, on average, before x is read in wider runs */
    LONG_ROW = 128,
    LONG_ROW_GRAIN = 16,
};

static int64_t round_down(int64_t value, int64_t unit)
{
    return value / unit * unit;
}

/* The work in rows before `row`, taking each tile's entries as even over its rows. */
static double work_before(const weir_tile *tiles, int64_t count, int64_t row)
{
    double work = (double)row * ROW_WEIGHT;
    for (const weir_tile *tile = tiles; tile < tiles + count; tile++) {
        int64_t span = tile->end_row - tile->first_row;
        work += (double)(tile->entries * weir_clamp(row - tile->first_row, 0, span)) / (double)span;
    }
    return work;
}

/* The row where a rank's share starts. It moves to the edge of a band if that is close. */
static int64_t share_start(const weir_matrix *matrix, int rank, int ranks)
{
    int64_t rows = weir_matrix_describe(matrix)->rows;
    if (rank == 0 || rank == ranks)
        return rank == 0 ? 0 : rows;
    int64_t count = 0;
    const weir_tile *tiles = weir_matrix_tiles(matrix, &count);
    double wanted = work_before(tiles, count, rows) * rank / ranks;
    int64_t low = 0;
    for (int64_t high = weir_divide_up(rows, WEIR_GROUP_ROWS); low < high;) {
        int64_t middle = (low + high) / 2;
        if (work_before(tiles, count, middle * WEIR_GROUP_ROWS + WEIR_GROUP_ROWS / 2) < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    int64_t row = low * WEIR_GROUP_ROWS;
    int64_t edge = round_down(row + WEIR_BAND_COLS / 2, WEIR_BAND_COLS);
    return weir_min(llabs(edge - row) * 50 <= rows / ranks ? edge : row, rows);
}

static weir_layout *cut_panels(const weir_matrix *matrix, int ranks, int64_t panel_rows)
{
    int64_t *sizes = NULL;
    int *homes = NULL;
    int64_t size_count = 0;
    int64_t home_count = 0;
    int64_t row = 0;
    for (int rank = 0; rank < ranks; rank++) {
        int64_t end = share_start(matrix, rank + 1, ranks);
        while (row < end) {
            int64_t next = end - row <= panel_rows ? end : round_down(row, panel_rows) + panel_rows;
            *WEIR_APPEND(sizes, size_count) = next - row;
            *WEIR_APPEND(homes, home_count) = rank;
            row = next;
        }
    }
    weir_layout *panels = weir_layout_create(size_count, sizes, homes);
    free(sizes);
    free(homes);
    return panels;
}

enum source {
    SOURCE_DIAGONAL,
    SOURCE_LOCAL,
    SOURCE_REMOTE,
};

/* A tile as one panel of y meets it. The fields are in the order of the sort. */
struct visit {
    int64_t sweep;
    int64_t source;
    int64_t column; /* where its panel of x starts, or its band or run if it reads across panels */
    int64_t straddles; /* whether it does */
    int64_t panel;
    int64_t tile;
};

static int compare_visits(const void *a, const void *b)
{
    const int64_t *left = a;
    const int64_t *right = b;
    for (size_t field = 0; field < sizeof(struct visit) / sizeof(int64_t); field++)
        if (left[field] != right[field])
            return left[field] < right[field] ? -1 : 1;
    return 0;
}

struct cutter {
    const weir_layout *panels;
    const weir_tile *tiles;
    int64_t tile_count;
    struct block_sizes sizes;
    int64_t *sweeps;  /* of each panel */
    bool *opened;     /* each panel */
    int64_t run_rows; /* off the diagonal, x is read in runs of this many rows; 0 for panels */

    struct visit *visits;
    int64_t visit_count;
    struct cut {
        struct matrix_block block;
        int home;
        int64_t bytes, segments;
        int64_t first_visit, end_visit;
    } * cuts;
    int64_t cut_count;
};

static void number_sweeps(struct cutter *cutter, int width)
{
    int64_t most_rows = cutter->sizes.room / 3 / (width * (int64_t)sizeof(double));
    int64_t rows = 0;
    for (int64_t panel = 0, sweep = 0; panel < weir_layout_blocks(cutter->panels); panel++) {
        int64_t more = weir_layout_block(cutter->panels, panel).rows;
        bool new_rank = panel > 0 && weir_layout_home(cutter->panels, panel) !=
                                         weir_layout_home(cutter->panels, panel - 1);
        if (new_rank || rows + more > most_rows) {
            sweep++;
            rows = 0;
        }
        rows += more;
        cutter->sweeps[panel] = sweep;
    }
}

static void visit_tile(struct cutter *cutter, int64_t number)
{
    const weir_layout *panels = cutter->panels;
    const weir_tile *tile = &cutter->tiles[number];
    int64_t first_x = weir_layout_find(panels, tile->first_col);
    int64_t last_x = weir_layout_find(panels, tile->end_col - 1);
    int64_t last_y = weir_layout_find(panels, tile->end_row - 1);
    for (int64_t y = weir_layout_find(panels, tile->first_row); y <= last_y; y++) {
        int home = weir_layout_home(panels, y);
        bool local =
            weir_layout_home(panels, first_x) == home && weir_layout_home(panels, last_x) == home;
        struct visit visit = {cutter->sweeps[y],
                              local ? SOURCE_LOCAL : SOURCE_REMOTE,
                              weir_layout_block(panels, first_x).first_row,
                              false,
                              y,
                              number};
        if (first_x == y && last_x == y) {
            visit.source = SOURCE_DIAGONAL;
        } else if (first_x != last_x || cutter->run_rows > 0) {
            visit.column = round_down(tile->first_col, weir_max(cutter->run_rows, WEIR_BAND_COLS));
            visit.straddles = true;
        }
        *WEIR_APPEND(cutter->visits, cutter->visit_count) = visit;
    }
}

static bool same_class(const struct visit *a, const struct visit *b)
{
    return a->panel == b->panel && a->source == b->source && a->column == b->column &&
           a->straddles == b->straddles;
}

/* The whole groups that cover the rows, or the columns, of some visits' tiles, within `bounds`. */
static weir_region hull(const struct cutter *cutter, int64_t first_visit, int64_t end_visit,
                        bool of_columns, weir_region bounds)
{
    int64_t first = INT64_MAX;
    int64_t end = 0;
    for (int64_t v = first_visit; v < end_visit; v++) {
        const weir_tile *tile = &cutter->tiles[cutter->visits[v].tile];
        first = weir_min(first, of_columns ? tile->first_col : tile->first_row);
        end = weir_max(end, of_columns ? tile->end_col : tile->end_row);
    }
    first = weir_max(round_down(first, WEIR_GROUP_ROWS), bounds.first_row);
    end = weir_min(weir_round_up(end, WEIR_GROUP_ROWS), bounds.first_row + bounds.rows);
    return (weir_region){first, end - first};
}

static void add_opener(struct cutter *cutter, int64_t panel)
{
    *WEIR_APPEND(cutter->cuts, cutter->cut_count) = (struct cut){
        .block = {.rows = weir_layout_block(cutter->panels, panel), .opens_panel = true},
        .home = weir_layout_home(cutter->panels, panel),
    };
    cutter->opened[panel] = true;
}

/* A panel's first block also sets the rest of its rows. If its entries lie in a small part of the
 * panel, few workers would get any, so an empty block opens the panel instead. */
static void add_cut(struct cutter *cutter, int64_t panel, struct cut cut)
{
    weir_region whole = weir_layout_block(cutter->panels, panel);
    cut.block.rows = hull(cutter, cut.first_visit, cut.end_visit, false, whole);
    cut.home = weir_layout_home(cutter->panels, panel);
    if (!cutter->opened[panel] && cut.block.rows.rows * 2 < whole.rows)
        add_opener(cutter, panel);
    if (!cutter->opened[panel]) {
        cut.block.rows = whole;
        cut.block.opens_panel = true;
        cutter->opened[panel] = true;
    }
    *WEIR_APPEND(cutter->cuts, cutter->cut_count) = cut;
}

/* The blocks of a class all read the same rows of x, so that the engine gathers those once. */
static void cut_class(struct cutter *cutter, int64_t first_visit, int64_t end_visit)
{
    weir_region all = {0, weir_layout_rows(cutter->panels)};
    weir_region columns = hull(cutter, first_visit, end_visit, true, all);
    const struct visit *first = &cutter->visits[first_visit];
    if (cutter->run_rows > 0 && first->straddles) /* and so do all the panels of a sweep */
        columns =
            (weir_region){first->column, weir_min(cutter->run_rows, all.rows - first->column)};
    for (int64_t v = first_visit; v < end_visit;) {
        struct cut cut = {.block.columns = columns, .first_visit = v};
        do {
            cut.bytes += cutter->tiles[cutter->visits[v].tile].bytes;
            cut.segments += cutter->tiles[cutter->visits[v].tile].segments;
            cut.end_visit = ++v;
        } while (v < end_visit && cut.bytes + cutter->tiles[cutter->visits[v].tile].bytes <=
                                      cutter->sizes.matrix_bytes);
        add_cut(cutter, first->panel, cut);
    }
}

/* Returns the number of classes. */
static int64_t sort_visits(struct cutter *cutter)
{
    cutter->visit_count = 0;
    for (int64_t tile = 0; tile < cutter->tile_count; tile++)
        visit_tile(cutter, tile);
    if (!cutter->visits)
        return 0;
    qsort(cutter->visits, (size_t)cutter->visit_count, sizeof *cutter->visits, compare_visits);
    int64_t classes = 1;
    for (int64_t v = 1; v < cutter->visit_count; v++)
        classes += !same_class(&cutter->visits[v - 1], &cutter->visits[v]);
    return classes;
}

/* Entries scattered all over a large matrix would give a tiny block for every pair of panels. */
static void choose_classes(struct cutter *cutter)
{
    int64_t most = MOST_CLASSES * weir_layout_blocks(cutter->panels);
    int64_t wider = 2 * weir_round_up(weir_min(cutter->sizes.panel_rows,
                                               weir_layout_block(cutter->panels, 0).rows),
                                      WEIR_BAND_COLS);
    for (; sort_visits(cutter) > most && wider <= cutter->sizes.run_rows; wider *= 2)
        cutter->run_rows = wider;
}

static void cut_blocks(struct cutter *cutter)
{
    choose_classes(cutter);
    for (int64_t first = 0, end = 0; cutter->visits && first < cutter->visit_count; first = end) {
        while (end < cutter->visit_count &&
               same_class(&cutter->visits[first], &cutter->visits[end]))
            end++;
        cut_class(cutter, first, end);
    }
    for (int64_t panel = 0; panel < weir_layout_blocks(cutter->panels); panel++)
        if (!cutter->opened[panel])
            add_opener(cutter, panel);
}

static void describe_blocks(const struct cutter *cutter, struct partition *partition,
                            struct tile_choice *choice)
{
    int64_t count = cutter->cut_count;
    int64_t *bytes = weir_allocate(count, sizeof *bytes);
    int64_t *words = weir_allocate(count, sizeof *words);
    int *homes = weir_allocate(count, sizeof *homes);
    partition->blocks = weir_allocate(count, sizeof *partition->blocks);
    choice->chosen = weir_allocate(cutter->visit_count, sizeof *choice->chosen);
    choice->first = weir_allocate(count + 1, sizeof *choice->first);

    for (int64_t b = 0; b < count; b++) {
        const struct cut *cut = &cutter->cuts[b];
        const struct matrix_block *block = &cut->block;
        bytes[b] = cut->bytes;
        words[b] = weir_directory_words(block->rows.rows, cut->segments);
        homes[b] = cut->home;
        partition->blocks[b] = *block;
        choice->first[b + 1] = choice->first[b];
        for (int64_t v = cut->first_visit; v < cut->end_visit; v++)
            choice->chosen[choice->first[b + 1]++] = cutter->visits[v].tile;
        int64_t routes[] = {block->rows.first_row, block->rows.rows, block->columns.first_row,
                            block->columns.rows, block->opens_panel};
        partition->hash = weir_hash(routes, sizeof routes, partition->hash);
    }
    partition->bytes = weir_layout_create(count, bytes, homes);
    partition->directories = weir_layout_create(count, words, homes);
    free(bytes);
    free(words);
    free(homes);
}

struct partition partition_create(weir_session *session, const weir_matrix *matrix,
                                  weir_laf_demand demand, struct tile_choice *choice)
{
    const weir_matrix_facts *facts = weir_matrix_describe(matrix);
    struct cutter cutter = {.sizes = choose_block_sizes(session, facts, demand)};
    struct partition partition = {
        .panels =
            cut_panels(matrix, weir_session_resources(session)->ranks, cutter.sizes.panel_rows),
        .grain = facts->nonzeros > LONG_ROW * facts->rows ? LONG_ROW_GRAIN : WEIR_GROUP_ROWS,
    };
    cutter.panels = partition.panels;
    cutter.tiles = weir_matrix_tiles(matrix, &cutter.tile_count);
    cutter.sweeps = weir_allocate(weir_layout_blocks(partition.panels), sizeof *cutter.sweeps);
    cutter.opened = weir_allocate(weir_layout_blocks(partition.panels), sizeof *cutter.opened);
    number_sweeps(&cutter, demand.width);
    cut_blocks(&cutter);
    describe_blocks(&cutter, &partition, choice);
    free(cutter.sweeps);
    free(cutter.opened);
    free(cutter.visits);
    free(cutter.cuts);
    return partition;
}

void partition_destroy(struct partition *partition)
{
    weir_layout_release(partition->panels);
    weir_layout_release(partition->bytes);
    weir_layout_release(partition->directories);
    free(partition->blocks);
}
