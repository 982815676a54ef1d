/* Sample types and stream handles. */
#include "runtime/stream.h"

#include <weir/filter.h>

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int64_t bytes;
    int digits; /* binary ones, without the sign */
    bool is_signed, is_real;
} types[WEIR_TYPES] = {
    [WEIR_ANY] = {"any", 0},
    [WEIR_U8] = {"u8", 1, 8},
    [WEIR_U16] = {"u16", 2, 16},
    [WEIR_U32] = {"u32", 4, 32},
    [WEIR_U64] = {"u64", 8, 64},
    [WEIR_I8] = {"i8", 1, 7, true},
    [WEIR_I16] = {"i16", 2, 15, true},
    [WEIR_I32] = {"i32", 4, 31, true},
    [WEIR_I64] = {"i64", 8, 63, true},
    [WEIR_F32] = {"f32", 4, 24, true, true},
    [WEIR_F64] = {"f64", 8, 53, true, true},
};

bool weir_type_fits(weir_type stream, weir_type port)
{
    return port == WEIR_ANY || (types[stream].digits <= types[port].digits &&
                                types[stream].is_signed <= types[port].is_signed &&
                                types[stream].is_real <= types[port].is_real);
}

int64_t weir_type_bytes(weir_type type)
{
    return types[type].bytes;
}

const char *weir_type_name(weir_type type)
{
    return types[type].name;
}

weir_stream *stream_create(weir_description description)
{
    weir_stream *stream = weir_allocate(1, sizeof *stream);
    stream->references = 1;
    stream->description = description;
    stream->description.rows = weir_layout_rows(weir_layout_retain(description.layout));
    return stream;
}

void stream_replace_layout(weir_stream *stream, weir_layout *layout)
{
    weir_layout_release(stream->description.layout);
    stream->description.layout = layout;
    stream->description.rows = weir_layout_rows(layout);
}

weir_stream *weir_stream_retain(weir_stream *stream)
{
    if (stream)
        stream->references++;
    return stream;
}

void weir_stream_release(weir_stream *stream)
{
    if (!stream || --stream->references > 0)
        return;
    if (stream->array)
        stream->destroy_array(stream->array);
    weir_layout_release(stream->description.layout);
    free(stream->directory.groups);
    free(stream);
}

const weir_description *weir_stream_description(const weir_stream *stream)
{
    return &stream->description;
}

int64_t weir_stream_partitions(const weir_stream *stream)
{
    return stream->directory.partitions;
}

void weir_stream_partition_rows(const weir_stream *stream, int64_t *rows)
{
    const struct directory *directory = &stream->directory;
    memset(rows, 0, (size_t)directory->partitions * sizeof *rows);
    for (int64_t g = 0; g < directory->count; g++)
        rows[directory->groups[g].partition] += directory->groups[g].rows;
}

void directory_forget(struct directory *directory, int64_t first)
{
    int64_t gone = first - directory->first;
    if (gone == 0)
        return;
    directory->first = first;
    directory->count -= gone;
    memmove(directory->groups, directory->groups + gone,
            (size_t)directory->count * sizeof *directory->groups);
}
