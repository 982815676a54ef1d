/* Works out a node's tasks and outputs, and refuses one that the engine could not run rightly. */
#include "runtime/graph.h"

#include <stdlib.h>

static bool follows_task_rows(weir_access access)
{
    return access == WEIR_SAME || access == WEIR_HALO;
}

static bool follows_task_index(weir_access access)
{
    return follows_task_rows(access) || access == WEIR_BLOCK;
}

static weir_status refuse(const weir_port *port, const char *reason)
{
    return weir_fail(WEIR_BAD_INPUT, "port '%s' %s", port->name, reason);
}

static weir_status check_port(const struct node *node, int connection)
{
    const weir_port *port = node_port(node, connection);
    bool is_output = connection >= node->input_count;
    bool gathers = port->access == WEIR_ACCUMULATE || port->access == WEIR_REDUCE;
    if (port->access != WEIR_SAME && port->access != WEIR_BLOCK && gathers != is_output)
        return refuse(port, is_output ? "has an input's access" : "has an output's access");
    if ((port->access == WEIR_REGIONS || port->access == WEIR_ACCUMULATE) && !node->filter->route)
        return refuse(port, "needs a route function");
    if (port->shrinks && (!is_output || port->access != WEIR_BLOCK))
        return refuse(port, "shrinks, but is not a BLOCK output");
    if (is_output && port->access == WEIR_BLOCK && node->filter->divisible)
        return refuse(port, "is a BLOCK output, which a divisible filter cannot have");
    return WEIR_OK;
}

static weir_status check_ports(const weir_graph *graph, const struct node *node)
{
    if (!node->filter->cpu)
        return weir_fail(WEIR_BAD_INPUT, "it has no cpu function");
    weir_status status = WEIR_OK;
    for (int c = 0; c < node->input_count + node->output_count && status == WEIR_OK; c++)
        status = check_port(node, c);
    for (int input = 0; input < node->input_count && status == WEIR_OK; input++) {
        const weir_port *port = node_port(node, input);
        weir_type type = graph->streams[node->streams[input]].description.type;
        if (port->type != WEIR_ANY && port->type != type)
            status = weir_fail(WEIR_BAD_INPUT, "port '%s' takes %s, not %s", port->name,
                               weir_type_name(port->type), weir_type_name(type));
    }
    return status;
}

/* The layout that the tasks follow by default: that of the first input read by rows, or else of
 * the first read by index. */
static weir_layout *leading_layout(const weir_graph *graph, const struct node *node)
{
    weir_layout *by_index = NULL;
    for (int input = 0; input < node->input_count; input++) {
        weir_layout *layout = graph->streams[node->streams[input]].description.layout;
        weir_access access = node_port(node, input)->access;
        if (follows_task_rows(access))
            return layout;
        if (access == WEIR_BLOCK && !by_index)
            by_index = layout;
    }
    return by_index;
}

static weir_status check_cuts(const weir_graph *graph, const struct node *node,
                              const weir_layout *tasks, bool *homes_agree)
{
    *homes_agree = tasks->lowest_home != HOME_EVERYWHERE;
    for (int input = 0; input < node->input_count; input++) {
        const weir_port *port = node_port(node, input);
        const weir_layout *layout = graph->streams[node->streams[input]].description.layout;
        if (follows_task_rows(port->access) && layout->rows_hash != tasks->rows_hash)
            return refuse(port, "is not cut into the same rows as the tasks");
        if (port->access == WEIR_BLOCK && layout->blocks != tasks->blocks)
            return refuse(port, "does not have one block for each task");
        if (follows_task_index(port->access) && layout->homes_hash != tasks->homes_hash)
            *homes_agree = false;
    }
    return WEIR_OK;
}

static weir_status choose_tasks(const weir_graph *graph, struct node *node, const weir_setup *setup,
                                const weir_layout *preset)
{
    if (!setup->tasks) {
        if (preset || setup->task_count < 0)
            return weir_fail(WEIR_BAD_INPUT, "describe left it without tasks");
        return node_place(graph, node, NULL, setup->task_count);
    }
    bool homes_agree = false;
    weir_status status = check_cuts(graph, node, setup->tasks, &homes_agree);
    if (status != WEIR_OK)
        return status;
    if (setup->tasks == preset && !homes_agree)
        return node_place(graph, node, preset, preset->blocks);
    node->tasks = weir_layout_retain(setup->tasks);
    return WEIR_OK;
}

static bool homes_exist(const weir_graph *graph, const weir_layout *layout)
{
    return layout->lowest_home >= 0 &&
           layout->highest_home < weir_session_resources(graph->session)->ranks;
}

/* The true length of a block that shrinks is known only where it was made. */
static weir_status check_shrunk_inputs(const weir_graph *graph, const struct node *node)
{
    for (int input = 0; input < node->input_count; input++) {
        const struct graph_stream *stream = &graph->streams[node->streams[input]];
        const weir_port *port = node_port(node, input);
        bool beside = port->access == WEIR_BLOCK &&
                      stream->description.layout->homes_hash == node->tasks->homes_hash;
        if (stream->port && stream->port->shrinks && !beside)
            return refuse(port, "reads a stream of unknown length; run the graph that makes it");
    }
    return WEIR_OK;
}

static weir_layout *blocks_of_rows(const weir_layout *tasks, int64_t rows)
{
    int64_t *sizes = weir_allocate(tasks->blocks, sizeof *sizes);
    for (int64_t block = 0; block < tasks->blocks; block++)
        sizes[block] = rows;
    weir_layout *layout = weir_layout_create(tasks->blocks, sizes, tasks->homes);
    free(sizes);
    return layout;
}

/* A new reference to the output's layout, or NULL if `describe` gave too little to make one. */
static weir_layout *output_layout(const struct node *node, const weir_port *port,
                                  const weir_description *asked)
{
    const int first_rank = 0;
    if (port->access == WEIR_SAME)
        return weir_layout_retain(node->tasks);
    if (port->access == WEIR_REDUCE)
        return asked->rows >= 0 ? weir_layout_create(1, &asked->rows, &first_rank) : NULL;
    if (asked->layout)
        return weir_layout_retain(asked->layout);
    if (port->access == WEIR_BLOCK && asked->rows >= 0)
        return blocks_of_rows(node->tasks, asked->rows);
    return NULL;
}

static bool slices_alone(const struct node *node)
{
    for (int input = 0; input < node->input_count; input++)
        if (follows_task_rows(node_port(node, input)->access))
            return false;
    return node->output_count == 1;
}

static weir_status check_output(const weir_graph *graph, const struct node *node,
                                const weir_port *port, const weir_description *output)
{
    if (!output->layout || output->type == WEIR_ANY || output->cols < 1)
        return refuse(port, "needs a type, columns and rows or a layout from describe");
    if (!homes_exist(graph, output->layout))
        return refuse(port, "has a block whose home is not one of the ranks");
    if (port->access == WEIR_BLOCK && output->layout->homes_hash != node->tasks->homes_hash)
        return refuse(port, "must have one block for each task, on that task's rank");
    bool merges = port->access == WEIR_ACCUMULATE || port->access == WEIR_REDUCE;
    if (merges && !port->merge && output->type != WEIR_F64 && output->type != WEIR_I64)
        return refuse(port, "needs a merge function for its type");
    if (port->access == WEIR_ACCUMULATE && node->filter->divisible && !slices_alone(node))
        return refuse(port, "gives a divisible filter its slices, so it must be the only output, "
                            "with no SAME or HALO input");
    return WEIR_OK;
}

static weir_status call_describe(const weir_graph *graph, const struct node *node,
                                 weir_setup *setup)
{
    weir_description *inputs = weir_allocate(node->input_count, sizeof *inputs);
    for (int input = 0; input < node->input_count; input++)
        inputs[input] = graph->streams[node->streams[input]].description;
    for (int output = 0; output < node->output_count; output++) {
        weir_type type = node->filter->outputs[output].type;
        setup->outputs[output] = (weir_description){
            .type = type == WEIR_ANY && node->input_count > 0 ? inputs[0].type : type,
            .rows = -1,
            .cols = node->input_count > 0 ? inputs[0].cols : 1,
        };
    }
    setup->inputs = inputs;
    weir_status status = node->filter->describe ? node->filter->describe(setup) : WEIR_OK;
    setup->inputs = NULL;
    free(inputs);
    return status;
}

weir_status node_describe(const weir_graph *graph, struct node *node, weir_setup *setup)
{
    weir_layout *preset = leading_layout(graph, node);
    weir_setup asked = {.params = node->params,
                        .input_count = node->input_count,
                        .tasks = preset,
                        .task_count = -1,
                        .grain = 1};
    weir_status status = check_ports(graph, node);
    if (status == WEIR_OK)
        status = call_describe(graph, node, &asked);
    node->halo = weir_max(asked.halo, 0);
    node->grain = weir_max(asked.grain, 1);
    node->scratch_bytes = weir_max(asked.scratch_bytes, 0);
    node->gpu_scratch_bytes = weir_max(asked.gpu_scratch_bytes, 0);
    setup->route_key = asked.route_key;

    if (status == WEIR_OK)
        status = choose_tasks(graph, node, &asked, preset);
    if (status == WEIR_OK && !homes_exist(graph, node->tasks))
        status = weir_fail(WEIR_BAD_INPUT, "a task's home is not one of the ranks");
    if (status == WEIR_OK)
        status = check_shrunk_inputs(graph, node);
    for (int output = 0; output < node->output_count && status == WEIR_OK; output++) {
        const weir_port *port = &node->filter->outputs[output];
        setup->outputs[output] = asked.outputs[output];
        setup->outputs[output].layout = output_layout(node, port, &asked.outputs[output]);
        status = check_output(graph, node, port, &setup->outputs[output]);
    }
    return status;
}
