/* Sample types and stream handles. */
#include "runtime/stream.h"

#include <weir/support.h>

#include <stdlib.h>

static const struct {
    const char *name;
    int64_t bytes;
} types[] = {
    [WEIR_ANY] = {"any", 0}, [WEIR_U8] = {"u8", 1},   [WEIR_U16] = {"u16", 2},
    [WEIR_I16] = {"i16", 2}, [WEIR_I32] = {"i32", 4}, [WEIR_I64] = {"i64", 8},
    [WEIR_F32] = {"f32", 4}, [WEIR_F64] = {"f64", 8},
};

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
    free(stream);
}

const weir_description *weir_stream_description(const weir_stream *stream)
{
    return &stream->description;
}
