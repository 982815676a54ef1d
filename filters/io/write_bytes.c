/* The sink that writes blocks of bytes at their places in a file. */
#include "filters/io/write_bytes.h"

typedef struct destination {
    weir_output *output;
    int64_t offset;
} destination;

static weir_status write_cpu(weir_task *task)
{
    const destination *to = weir_task_params(task);
    weir_view bytes = weir_task_input(task, 0);
    return weir_output_write(to->output, to->offset + bytes.first_row, bytes.data, bytes.rows);
}

static const weir_filter write_filter = {
    .name = "write_bytes",
    .help = "Write a stream of bytes into a file",
    .inputs = {{"bytes", WEIR_U8, WEIR_BLOCK}},
    .params_size = sizeof(destination),
    .cpu = write_cpu,
};

weir_status write_bytes(weir_session *session, weir_stream *bytes, weir_output *output,
                        int64_t offset)
{
    weir_graph *graph = weir_graph_create(session);
    weir_graph_add(graph, &write_filter, &(destination){output, offset}, &bytes, 1, NULL);
    weir_status status = weir_graph_run(graph);
    weir_graph_destroy(graph);
    return status;
}
