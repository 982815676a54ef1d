/* Reads an HDF5 dataset that is not one span. Chunks with the common filters are fetched under the
 * lock and decoded outside it. HDF5 itself reads the rest, a chunk at a time. */
#include "filters/io/array/source.h"

#include <weir/sample_kernels.h>

#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>

enum {
    CHECKSUM_BYTES = 4,
    CODEC_OVERHEAD = 1024,
};

static int64_t chunk_bytes(const weir_dataset_facts *facts)
{
    return grid_samples(&facts->chunk, 0) * weir_type_bytes(facts->encoding.type);
}

/* Deflate makes noise a little longer. */
static int64_t buffer_bytes(const weir_dataset_facts *facts)
{
    return weir_round_up(chunk_bytes(facts) + chunk_bytes(facts) / 256 + CODEC_OVERHEAD, 64);
}

/* A chunk on its way through the codecs. Each reads `data`, and may fill `spare` and swap them. */
struct decoding {
    const weir_dataset_facts *facts;
    struct libdeflate_decompressor *inflater;
    char *data, *spare;
    int64_t bytes;
};

static void take_spare(struct decoding *chunk)
{
    char *filled = chunk->spare;
    chunk->spare = chunk->data;
    chunk->data = filled;
}

static bool strip_checksum(struct decoding *chunk)
{
    uint32_t stored = 0;
    if (chunk->bytes < CHECKSUM_BYTES)
        return false;
    chunk->bytes -= CHECKSUM_BYTES;
    memcpy(&stored, chunk->data + chunk->bytes, sizeof stored);
    return weir_kernel_fletcher32(chunk->data, chunk->bytes) == stored;
}

static bool undo(struct decoding *chunk, weir_codec codec)
{
    if (codec == WEIR_CODEC_FLETCHER32)
        return strip_checksum(chunk);
    size_t bytes = (size_t)chunk->bytes;
    if (codec == WEIR_CODEC_SHUFFLE)
        weir_kernel_unshuffle(chunk->spare, chunk->data, chunk->bytes,
                              weir_type_bytes(chunk->facts->encoding.type));
    else if (libdeflate_zlib_decompress(chunk->inflater, chunk->data, bytes, chunk->spare,
                                        (size_t)buffer_bytes(chunk->facts),
                                        &bytes) != LIBDEFLATE_SUCCESS)
        return false;
    chunk->bytes = (int64_t)bytes;
    take_spare(chunk);
    return true;
}

static weir_status decode(struct decoding *chunk, uint32_t skipped, int64_t first_row)
{
    const weir_dataset_facts *facts = chunk->facts;
    const char *fault = NULL;
    for (int step = facts->codec_count - 1; step >= 0 && !fault; step--)
        if (!(skipped >> step & 1) && !undo(chunk, facts->codecs[step]))
            fault = facts->codecs[step] == WEIR_CODEC_DEFLATE ? "cannot be decompressed"
                                                              : "fails its checksum";
    if (!fault && chunk->bytes != chunk_bytes(facts))
        fault = "has the wrong size";
    if (!fault)
        return WEIR_OK;
    return weir_fail(WEIR_BAD_INPUT,
                     "%s: the file is damaged: a chunk of %s at row %" PRId64 " %s; copy it again",
                     facts->path, facts->name, first_row, fault);
}

static weir_status read_chunk(const array_source *source, box_data to, const weir_box *place,
                              struct decoding chunk)
{
    weir_stored_chunk stored = {chunk.data, buffer_bytes(chunk.facts)};
    weir_status status = WEIR_OK;
    if (chunk.facts->has_plain_chunks)
        status = weir_dataset_read_chunk(source->dataset, place->first, &stored);
    if (status)
        return status;
    chunk.bytes = stored.bytes;
    weir_box held = stored.bytes > 0 ? *place : box_overlap(place, to.box);
    status = stored.bytes > 0 ? decode(&chunk, stored.skipped, place->first[0])
                              : weir_dataset_read(source->dataset, &held, chunk.data);
    if (!status)
        box_copy(to, (box_data){&held, chunk.data}, source_sample_bytes(source));
    return status;
}

/* The chunks that a box touches, by their numbers along each axis. */
static weir_box chunks_under(const weir_box *box, const weir_grid *chunk)
{
    weir_box numbers = *box;
    for (int axis = 0; axis < chunk->axes; axis++) {
        int64_t end = weir_divide_up(box->first[axis] + box->grid.sizes[axis], chunk->sizes[axis]);
        numbers.first[axis] = box->first[axis] / chunk->sizes[axis];
        numbers.grid.sizes[axis] = end - numbers.first[axis];
    }
    return numbers;
}

static weir_status read_chunks(const array_source *source, box_data to, void *scratch)
{
    const weir_dataset_facts *facts = weir_dataset_describe(source->dataset);
    struct decoding buffers = {facts, libdeflate_alloc_decompressor(), scratch,
                               (char *)scratch + buffer_bytes(facts)};
    if (!buffers.inflater)
        return weir_fail(WEIR_FAILED, "%s: no memory left to read it", facts->path);
    weir_box numbers = chunks_under(to.box, &facts->chunk);
    weir_box cursor = numbers, place = {.grid = facts->chunk};
    weir_status status = WEIR_OK;
    do {
        for (int axis = 0; axis < place.grid.axes; axis++)
            place.first[axis] = cursor.first[axis] * place.grid.sizes[axis];
        status = read_chunk(source, to, &place, buffers);
    } while (!status && box_advance(&numbers, numbers.grid.axes, cursor.first));
    libdeflate_free_decompressor(buffers.inflater);
    return status;
}

static weir_status read_unchunked(const array_source *source, box_data to, void *scratch)
{
    (void)scratch;
    return weir_dataset_read(source->dataset, to.box, to.data);
}

weir_status chunk_reader_create(const array_source *source, box_reader *reader)
{
    const weir_dataset_facts *facts = weir_dataset_describe(source->dataset);
    *reader = (box_reader){read_unchunked};
    if (facts->chunk.axes == 0)
        return WEIR_OK;
    if (!grid_is_sound(&facts->chunk) || chunk_bytes(facts) == 0)
        return weir_fail(WEIR_BAD_INPUT, "%s: the file is damaged: %s has impossible chunks",
                         facts->path, facts->name);
    bool decodes = facts->has_plain_chunks && facts->codec_count > 0;
    *reader = (box_reader){
        .read = read_chunks,
        .scratch_bytes = (decodes ? 2 : 1) * buffer_bytes(facts),
        .library_bytes = (facts->has_plain_chunks ? 1 : 3) * chunk_bytes(facts),
        .unit = facts->chunk,
    };
    return WEIR_OK;
}
