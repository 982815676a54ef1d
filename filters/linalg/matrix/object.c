/* The matrix object: its facts, its tile table, and the grouping of tiles into blocks. */
#include "filters/linalg/matrix/object.h"

#include <stdlib.h>
#include <string.h>

weir_matrix *matrix_create(weir_session *session, const char *name, const char *format,
                           int64_t rows)
{
    weir_matrix *matrix = weir_allocate(1, sizeof *matrix);
    matrix->session = session;
    matrix->name = weir_format("%s", name);
    matrix->facts = (weir_matrix_facts){.format = format, .rows = rows};
    return matrix;
}

void weir_matrix_destroy(weir_matrix *matrix)
{
    if (!matrix)
        return;
    weir_stream_release(matrix->packed);
    weir_store_close(matrix->store);
    weir_budget_refund(matrix->session, matrix->charged);
    free(matrix->tiles);
    free(matrix->offsets);
    free(matrix->name);
    free(matrix);
}

const weir_matrix_facts *weir_matrix_describe(const weir_matrix *matrix)
{
    return &matrix->facts;
}

const char *weir_matrix_name(const weir_matrix *matrix)
{
    return matrix->name;
}

const weir_tile *weir_matrix_tiles(const weir_matrix *matrix, int64_t *count)
{
    *count = matrix->tile_count;
    return matrix->tiles;
}

int64_t matrix_table_bytes(int64_t tiles)
{
    return tiles * (int64_t)(sizeof(weir_tile) + sizeof(int64_t));
}

weir_status matrix_reserve_tiles(weir_matrix *matrix, int64_t count)
{
    weir_status status =
        weir_budget_charge(matrix->session, matrix_table_bytes(count), "the matrix's tile table");
    if (status)
        return status;
    matrix->charged += matrix_table_bytes(count);

    size_t room = (size_t)weir_max(1, matrix->tile_count + count);
    weir_tile *tiles = realloc(matrix->tiles, room * sizeof *tiles);
    if (tiles)
        matrix->tiles = tiles;
    int64_t *offsets = realloc(matrix->offsets, room * sizeof *offsets);
    if (offsets)
        matrix->offsets = offsets;
    if (!tiles || !offsets)
        return weir_fail(WEIR_FAILED, "%s: out of memory for the tile table", matrix->name);
    return WEIR_OK;
}

void matrix_count_tiles(weir_matrix *matrix, int64_t count)
{
    for (int64_t i = matrix->tile_count; i < matrix->tile_count + count; i++) {
        matrix->offsets[i] = matrix->facts.stored_bytes;
        matrix->facts.stored_bytes += matrix->tiles[i].bytes;
        matrix->facts.nonzeros += matrix->tiles[i].entries;
    }
    matrix->tile_count += count;
}

weir_status matrix_read_all(weir_session *session, weir_stream *array, void *data)
{
    weir_region all = {0, weir_stream_description(array)->rows};
    return all.rows > 0 ? weir_array_read(session, array, all, data) : WEIR_OK;
}

typedef struct grouping {
    const weir_matrix *matrix;
    weir_layout *layout;
    const int64_t *chosen;
    const int64_t *first;
} grouping;

static weir_status group_describe(weir_setup *setup)
{
    const grouping *groups = setup->params;
    setup->tasks = groups->layout;
    setup->outputs[0] = matrix_blocks(WEIR_U8, 1, groups->layout);
    return WEIR_OK;
}

static void group_route(weir_route *route)
{
    const grouping *groups = route->params;
    const weir_matrix *matrix = groups->matrix;
    for (int64_t i = groups->first[route->index]; i < groups->first[route->index + 1]; i++) {
        int64_t tile = groups->chosen[i];
        weir_route_add(route, (weir_region){matrix->offsets[tile], matrix->tiles[tile].bytes});
    }
}

static weir_status group_cpu(weir_task *task)
{
    weir_view tiles = weir_task_input(task, 0), block = weir_task_output(task, 0);
    if (block.data != tiles.data && tiles.rows > 0)
        memcpy(block.data, tiles.data, (size_t)tiles.rows);
    return WEIR_OK;
}

static const weir_filter group_filter = {
    .name = "group_tiles",
    .help = "Gather a matrix's tiles into blocks",
    .inputs = {{"tiles", WEIR_U8, WEIR_REGIONS}},
    .outputs = {{"blocks", WEIR_U8, WEIR_BLOCK, .overwrites = "tiles"}},
    .params_size = sizeof(grouping),
    .describe = group_describe,
    .route = group_route,
    .cpu = group_cpu,
    .locates_bad_input = true,
};

static weir_status group_packed(const grouping *groups, weir_stream **blocks)
{
    weir_graph *graph = weir_graph_create(groups->matrix->session);
    weir_graph_add(graph, &group_filter, groups, &groups->matrix->packed, 1, blocks);
    weir_status status = weir_graph_run(graph);
    weir_graph_destroy(graph);
    if (status) {
        weir_stream_release(*blocks);
        *blocks = NULL;
    }
    return status;
}

static weir_status group_stored(const grouping *groups, weir_stream **blocks)
{
    const weir_matrix *matrix = groups->matrix;
    int64_t count = groups->first[weir_layout_blocks(groups->layout)];
    int64_t bytes = count * (int64_t)sizeof(weir_extent);
    weir_status status = weir_budget_charge(matrix->session, bytes, "the places of the tiles");
    if (status)
        return status;

    weir_extent *extents = weir_allocate(count, sizeof *extents);
    for (int64_t i = groups->first[0]; i < count; i++) {
        int64_t tile = groups->chosen[i];
        extents[i] = (weir_extent){matrix->store_offset + matrix->offsets[tile],
                                   matrix->tiles[tile].bytes, matrix->tiles[tile].checksum};
    }
    *blocks =
        weir_array_from_file(weir_store_file(matrix->store),
                             matrix_blocks(WEIR_U8, 1, groups->layout), extents, groups->first);
    free(extents);
    weir_budget_refund(matrix->session, bytes);
    return WEIR_OK;
}

weir_status weir_matrix_group(weir_matrix *matrix, weir_layout *layout, const int64_t *chosen,
                              const int64_t *first, weir_stream **blocks)
{
    grouping groups = {matrix, layout, chosen, first};
    *blocks = NULL;
    return matrix->store ? group_stored(&groups, blocks) : group_packed(&groups, blocks);
}

weir_status matrix_deal_tiles(weir_matrix *matrix, int64_t count, const int64_t *chosen,
                              const int64_t *first, weir_stream **blocks)
{
    int64_t *bytes = weir_allocate(count, sizeof *bytes);
    int *homes = weir_allocate(count, sizeof *homes);
    for (int64_t block = 0; block < count; block++) {
        homes[block] = (int)(block * weir_session_resources(matrix->session)->ranks / count);
        for (int64_t i = first[block]; i < first[block + 1]; i++)
            bytes[block] += matrix->tiles[chosen[i]].bytes;
    }
    weir_layout *layout = weir_layout_create(count, bytes, homes);
    weir_status status = weir_matrix_group(matrix, layout, chosen, first, blocks);
    weir_layout_release(layout);
    free(bytes);
    free(homes);
    return status;
}
