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

static void array_destroy(struct array *array)
{
    for (int64_t b = 0; b < array->count; b++)
        block_release(array->blocks[b]);
    free(array);
}

struct array *array_attach(weir_stream *stream)
{
    int64_t count = stream->description.layout->blocks;
    stream->array = weir_allocate(1, sizeof(struct array) + (size_t)count * sizeof(void *));
    stream->array->count = count;
    stream->destroy_array = array_destroy;
    return stream->array;
}

weir_status array_measure(weir_session *session, weir_stream *stream)
{
    const struct array *array = stream->array;
    int64_t *rows = weir_allocate(array->count, sizeof *rows);
    for (int64_t b = 0; b < array->count; b++)
        if (array->blocks[b])
            rows[b] = array->blocks[b]->bytes / description_row_bytes(&stream->description);
    weir_status status = weir_sum(session, rows, array->count);
    if (status == WEIR_OK)
        stream_replace_layout(
            stream, weir_layout_create(array->count, rows, stream->description.layout->homes));
    free(rows);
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
    weir_stream *stream = stream_create(description);
    weir_layout_release(description.layout);
    struct block *block = block_create(session->data, bytes, 1);
    array_attach(stream)->blocks[0] = block;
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
    weir_session *session = file->session;
    weir_stream *stream = stream_create(description);
    struct array *array = array_attach(stream);
    for (int64_t b = 0; b < array->count; b++) {
        if (!layout_is_local(description.layout, b, session->resources.rank))
            continue;
        int64_t rows = weir_layout_block(description.layout, b).rows;
        int64_t count = first[b + 1] - first[b];
        array->blocks[b] =
            block_create(session->data, rows * description_row_bytes(&description), 0);
        array->blocks[b]->backing = (struct backing){
            .file = file_retain(file),
            .extents =
                weir_duplicate(count > 0 ? extents + first[b] : NULL, count, sizeof *extents),
            .extent_count = count,
        };
        check_extents(array->blocks[b]);
    }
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
            *WEIR_APPEND(homes, home_count) = layout->homes[b];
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
        if (!arrays[a] || !arrays[a]->array || arrays[a]->description.type != description.type ||
            arrays[a]->description.cols != description.cols) {
            data_fail(session->data,
                      weir_fail(WEIR_BAD_INPUT, "only arrays of one type and width can be joined"));
            count = 0;
        }
    }
    description.layout = joined_layout(arrays, count);
    weir_stream *stream = stream_create(description);
    weir_layout_release(description.layout);
    struct block **next = array_attach(stream)->blocks;
    for (int64_t a = 0; a < count; a++) {
        const struct array *array = arrays[a]->array;
        for (int64_t b = 0; b < array->count; b++)
            *next++ = array->blocks[b] ? block_retain(array->blocks[b]) : NULL;
    }
    return stream;
}

static void nothing_more(void *context)
{
    (void)context;
}

/* Either fetches this rank's parts of a region, or sends every part from its home to all. */
static void visit_parts(weir_session *session, const weir_stream *stream, weir_region rest,
                        char *to, bool spread)
{
    const weir_layout *layout = stream->description.layout;
    int64_t row_bytes = description_row_bytes(&stream->description);
    while (rest.rows > 0) {
        weir_region part;
        int64_t b = layout_take(layout, &rest, &part);
        struct byte_range range = {part.first_row * row_bytes, part.rows * row_bytes};
        if (spread && layout->homes[b] != HOME_EVERYWHERE)
            transport_broadcast(session->transport, layout->homes[b], to, range.bytes);
        else if (!spread && stream->array->blocks[b])
            block_fetch(stream->array->blocks[b], range, to,
                        (struct completion){nothing_more, NULL});
        to += range.bytes;
    }
}

weir_status weir_array_read(weir_session *session, weir_stream *array, weir_region region,
                            void *data)
{
    if (!array || !array->array)
        return weir_fail(WEIR_BAD_INPUT, "a stream was read before its graph ran");
    if (!description_contains(&array->description, region))
        return weir_fail(WEIR_BAD_INPUT, "a region outside an array was read");
    visit_parts(session, array, region, data, false);
    weir_status status = weir_agree(session, WEIR_OK); /* also waits for the fetches */
    if (status == WEIR_OK)
        visit_parts(session, array, region, data, true);
    return status;
}
