/* Makes arrays from memory, files and other arrays, and reads them back for a driver. */
#include "dataservice/array.h"

#include "dataservice/disk.h"
#include "dataservice/file.h"
#include "runtime/layout.h"
#include "runtime/transport.h"

#include <weir/budget.h>
#include <weir/collective.h>

#include <stdlib.h>
#include <string.h>

/* A span whose blocks are smaller than this, and more than these, does not keep them for another
 * sweep, as their records would outweigh them. */
enum {
    LEAST_SPAN_BLOCK = 64 << 10,
    MOST_SMALL_BLOCKS = 8192,
};

static void array_destroy(struct array *array)
{
    table_sift(&array->blocks, NULL, NULL);
    weir_file_release(array->file);
    free(array);
}

struct block_table *stream_blocks(weir_stream *stream)
{
    if (!stream->array) {
        stream->array = weir_allocate(1, sizeof *stream->array);
        stream->destroy_array = array_destroy;
    }
    return &stream->array->blocks;
}

static weir_stream *create_array(weir_description description)
{
    weir_stream *stream = stream_create(description);
    stream->is_array = true;
    stream_blocks(stream);
    return stream;
}

static struct block *create_file_block(weir_file *file, int64_t bytes, const weir_extent *extents,
                                       int64_t count)
{
    struct block *block = block_create(file->session->data, bytes, 0);
    block->backing = (struct backing){
        .file = file_retain(file),
        .extents = weir_duplicate(extents, count, sizeof *extents),
        .extent_count = count,
    };
    return block;
}

static struct block *create_span_block(weir_stream *stream, int64_t index)
{
    struct array *array = stream->array;
    const weir_layout *layout = stream->description.layout;
    int64_t row_bytes = description_row_bytes(&stream->description);
    weir_region rows = weir_layout_block(layout, index);
    int64_t offset = array->offset + rows.first_row * row_bytes;
    int64_t bytes = rows.rows * row_bytes;
    bool aligned = offset % weir_type_bytes(stream->description.type) == 0;
    int64_t skew = aligned && bytes >= LEAST_SPAN_BLOCK ? offset % PAGE_BYTES : 0;

    struct block *block =
        create_file_block(array->file, bytes, &(weir_extent){offset - skew, bytes + skew}, 1);
    block->skew = skew;
    if (bytes >= LEAST_SPAN_BLOCK || layout->blocks <= MOST_SMALL_BLOCKS)
        table_add(&array->blocks, index, block_retain(block));
    return block;
}

struct block *stream_block(weir_stream *stream, int64_t index)
{
    if (!stream->array)
        return NULL;
    struct block *block = table_find(&stream->array->blocks, index);
    if (block)
        return block_retain(block);
    return stream->is_span ? create_span_block(stream, index) : NULL;
}

weir_status array_measure(weir_session *session, weir_stream *stream)
{
    const weir_layout *limits = stream->description.layout;
    int64_t *rows = weir_allocate(limits->blocks, sizeof *rows);
    int *homes = weir_allocate(limits->blocks, sizeof *homes);
    for (int64_t b = 0; b < limits->blocks; b++) {
        const struct block *block = table_find(stream_blocks(stream), b);
        rows[b] = block ? block->bytes / description_row_bytes(&stream->description) : 0;
        homes[b] = layout_home(limits, b);
    }
    weir_status status = weir_sum(session, rows, limits->blocks);
    if (status == WEIR_OK)
        stream_replace_layout(stream, weir_layout_create(limits->blocks, rows, homes));
    free(rows);
    free(homes);
    return status;
}

static weir_status fill_from_memory(struct block *block, const void *bytes)
{
    block_pin(block, TIER_HOST);
    block_hold(block, TIER_HOST);
    weir_status status = block_begin_write(block, TIER_HOST, NULL);
    if (status == WEIR_OK) {
        if (block->bytes > 0)
            memcpy(block->copies[TIER_HOST].data, bytes, (size_t)block->bytes);
        block->copies[TIER_HOST].promised = true;
        block_end_write(block, TIER_HOST);
    }
    block_unpin(block, TIER_HOST);
    return status;
}

weir_status weir_array_from_memory(weir_session *session, weir_description description,
                                   const void *data, weir_stream **array)
{
    *array = NULL;
    int64_t bytes = description.rows * description_row_bytes(&description);
    weir_status status = weir_budget_require(session, pool_size(bytes), "a small matrix");
    if (status == WEIR_OK)
        status = data_wait_for_room(session->data, pool_size(bytes));
    if (status != WEIR_OK)
        return status;

    const int everywhere = HOME_EVERYWHERE;
    description.layout = weir_layout_create(1, &description.rows, &everywhere);
    weir_stream *stream = create_array(description);
    weir_layout_release(description.layout);
    struct block *block = block_create(session->data, bytes, 1);
    table_add(stream_blocks(stream), 0, block);
    status = fill_from_memory(block, data);
    if (status == WEIR_OK)
        *array = stream;
    else
        weir_stream_release(stream);
    return status;
}

static void check_extents(const struct block *block)
{
    int64_t bytes = 0;
    for (int64_t e = 0; e < block->backing.extent_count; e++)
        bytes += block->backing.extents[e].bytes;
    if (bytes != block->bytes)
        data_fail(block->data, weir_fail(WEIR_BAD_INPUT, "%s: a block's extents are not its size",
                                         block->backing.file->path));
}

weir_stream *weir_array_from_file(weir_file *file, weir_description description,
                                  const weir_extent *extents, const int64_t *first)
{
    weir_stream *stream = create_array(description);
    for (int64_t b = 0; b < description.layout->blocks; b++) {
        if (!layout_is_local(description.layout, b, file->session->resources.rank))
            continue;
        int64_t rows = weir_layout_block(description.layout, b).rows;
        int64_t count = first[b + 1] - first[b];
        struct block *block = create_file_block(file, rows * description_row_bytes(&description),
                                                count > 0 ? extents + first[b] : NULL, count);
        check_extents(block);
        table_add(stream_blocks(stream), b, block);
    }
    return stream;
}

weir_stream *weir_array_from_span(weir_file *file, weir_description description, int64_t offset)
{
    const weir_session *session = file->session;
    description.layout =
        description.layout
            ? weir_layout_retain(description.layout)
            : weir_layout_dealt(description.rows, weir_session_block_rows(session, description),
                                session->resources.ranks);
    weir_stream *stream = create_array(description);
    weir_layout_release(description.layout);
    stream->is_span = true;
    stream->has_skew = true;
    stream->array->file = file_retain(file);
    stream->array->offset = offset;
    return stream;
}

static weir_layout *joined_layout(weir_stream *const *arrays, int64_t count)
{
    int64_t *rows = NULL;
    int *homes = NULL;
    int64_t row_count = 0;
    int64_t home_count = 0;
    for (int64_t a = 0; a < count; a++) {
        const weir_layout *layout = arrays[a]->description.layout;
        for (int64_t b = 0; b < layout->blocks; b++) {
            *WEIR_APPEND(rows, row_count) = weir_layout_block(layout, b).rows;
            *WEIR_APPEND(homes, home_count) = layout_home(layout, b);
        }
    }
    weir_layout *layout = weir_layout_create(row_count, rows, homes);
    free(rows);
    free(homes);
    return layout;
}

weir_stream *weir_array_join(weir_session *session, weir_stream *const *arrays, int64_t count)
{
    weir_description description = {.type = WEIR_U8, .cols = 1};
    for (int64_t a = 0; a < count; a++) {
        if (a == 0 && arrays[0])
            description = arrays[0]->description;
        if (!arrays[a] || !arrays[a]->is_array || arrays[a]->description.type != description.type ||
            arrays[a]->description.cols != description.cols) {
            data_fail(session->data,
                      weir_fail(WEIR_BAD_INPUT, "only arrays of one type and width can be joined"));
            count = 0;
        }
    }
    description.layout = joined_layout(arrays, count);
    weir_stream *stream = create_array(description);
    weir_layout_release(description.layout);
    for (int64_t a = 0, next = 0; a < count; a++) {
        const weir_layout *layout = arrays[a]->description.layout;
        stream->has_skew |= arrays[a]->has_skew;
        for (int64_t b = 0; b < layout->blocks; b++, next++)
            if (layout_is_local(layout, b, session->resources.rank))
                table_add(stream_blocks(stream), next, stream_block(arrays[a], b));
    }
    return stream;
}

static void nothing_more(void *context)
{
    (void)context;
}

/* Either fetches this rank's parts of a region, or sends every part from its home to all. */
static void visit_parts(weir_session *session, weir_stream *stream, weir_region rest, char *to,
                        bool spread)
{
    const weir_layout *layout = stream->description.layout;
    int64_t row_bytes = description_row_bytes(&stream->description);
    while (rest.rows > 0) {
        weir_region part;
        int64_t b = layout_take(layout, &rest, &part);
        struct byte_range range = {part.first_row * row_bytes, part.rows * row_bytes};
        if (spread && layout_home(layout, b) != HOME_EVERYWHERE)
            transport_broadcast(session->transport, layout_home(layout, b), to, range.bytes);
        if (!spread && layout_is_local(layout, b, session->resources.rank)) {
            struct block *block = stream_block(stream, b);
            block_fetch(block, range, to, (struct completion){nothing_more, NULL});
            block_release(block);
        }
        to += range.bytes;
    }
}

weir_status weir_array_read(weir_session *session, weir_stream *array, weir_region region,
                            void *data)
{
    if (!array || !array->is_array)
        return weir_fail(WEIR_BAD_INPUT, "a stream was read before its graph ran");
    if (!description_contains(&array->description, region))
        return weir_fail(WEIR_BAD_INPUT, "a region outside an array was read");
    visit_parts(session, array, region, data, false);
    weir_status status = weir_agree(session, WEIR_OK); /* also waits for the fetches */
    if (status == WEIR_OK)
        visit_parts(session, array, region, data, true);
    return status;
}
