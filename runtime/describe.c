/* Works out a node's tasks and outputs, and refuses one that the engine could not run rightly. */
#include "runtime/graph.h"
#include "runtime/session.h"
#include "runtime/suspect.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    DEFAULT_PARTITIONS = 64,
    WIDENING = 2, /* a block may be this many times the usual size before its task is cut */
    MOST_PLACED_TASKS = 1 << 20, /* more follow their first input, which takes no table */
};

static weir_status refuse(const weir_port *port, const char *reason)
{
    return weir_fail(WEIR_BAD_INPUT, "port '%s' %s", port->name, reason);
}

/* The input that the tasks follow by default: the first that is read by rows, or else the first
 * that is read by index. */
static int find_lead(const struct node *node)
{
    int by_index = -1;
    for (int input = 0; input < node->input_count; input++) {
        weir_access access = node_port(node, input)->access;
        if (access_follows_rows(access))
            return input;
        if (access == WEIR_BLOCK && by_index < 0)
            by_index = input;
    }
    return by_index;
}

static weir_status start_regrouping(const weir_graph *graph, struct node *node)
{
    const struct graph_stream *stream = node->lead == 0 ? &graph->streams[node->streams[0]] : NULL;
    if (!stream || stream->handle->directory.partitions == 0)
        return weir_fail(WEIR_BAD_INPUT, "it is routed by label, but its first input has no "
                                         "labels; 'partition' gives rows labels");
    for (int input = 0; input < node->input_count; input++) {
        weir_access access = node_port(node, input)->access;
        if (access == WEIR_HALO || (input > 0 && access != WEIR_BROADCAST))
            return refuse(node_port(node, input), "cannot be used when routing by label");
    }
    node->copies = stream->handle->directory.partitions;
    node->tasks = node_open_layout(node, stream->description.layout->most_rows);
    node->grows_tasks = stream->description.layout->open;
    if (!node->grows_tasks) {
        node_regroup(graph, node);
        layout_close(node->tasks);
    }
    return WEIR_OK;
}

weir_status node_check_lengths(const weir_graph *graph, const struct node *node)
{
    const weir_layout *tasks = node->tasks;
    for (int input = 0; input < node->input_count; input++) {
        const weir_layout *layout = node_layout(graph, node, input);
        const weir_port *port = node_port(node, input);
        bool by_index = port->access == WEIR_BLOCK;
        int64_t has = by_index ? layout->blocks : layout->rows;
        int64_t wanted = by_index ? tasks->blocks : tasks->rows;
        if ((by_index || access_follows_rows(port->access)) && !node_regroups(node, input) &&
            ((has > wanted && !tasks->open) || (has < wanted && !layout->open)))
            return weir_fail(WEIR_BAD_INPUT, "port '%s' has %" PRId64 "%s %s, not %" PRId64 "%s",
                             port->name, has, layout->open ? " or more" : "",
                             by_index ? "blocks" : "rows", wanted, tasks->open ? " or more" : "");
    }
    return WEIR_OK;
}

/* Whether each task is already beside the blocks that have its index. */
static bool homes_agree(const weir_graph *graph, const struct node *node)
{
    const weir_layout *tasks = node->tasks;
    for (int input = 0; input < node->input_count; input++) {
        const weir_layout *layout = node_layout(graph, node, input);
        weir_access access = node_port(node, input)->access;
        bool by_index =
            access == WEIR_BLOCK || (access_follows_rows(access) && layout_same_cut(layout, tasks));
        if (by_index && !layout->open && !graph->streams[node->streams[input]].is_span &&
            !layout_same_homes(layout, tasks))
            return false;
    }
    return tasks->lowest_home != HOME_EVERYWHERE;
}

/* For a filter that follows no input, and whose `describe` gave no layout. */
static weir_status invent_tasks(const weir_graph *graph, struct node *node, const weir_setup *setup)
{
    const weir_description *first = &setup->outputs[0];
    if (setup->task_count >= 0)
        return node_place(graph, node, setup->task_count);
    if (node->output_count > 0 && node->filter->outputs[0].access == WEIR_SAME &&
        first->rows >= 0) {
        node->tasks =
            weir_layout_dealt(first->rows, weir_session_block_rows(graph->session, *first),
                              weir_session_resources(graph->session)->ranks);
        return WEIR_OK;
    }
    for (int output = 0; output < node->output_count; output++) {
        weir_access access = node->filter->outputs[output].access;
        if (!access_emits(access) && access != WEIR_REDUCE)
            return refuse(&node->filter->outputs[output], "needs its rows from describe");
    }
    if (!filter_emits(node->filter))
        return weir_fail(WEIR_BAD_INPUT, "describe left it without tasks");
    node->is_source = true;
    return WEIR_OK;
}

/* A filter that makes its rows much wider gets finer tasks than the blocks that were dealt to it.
 */
static void refine_tasks(const weir_graph *graph, struct node *node, const weir_setup *setup)
{
    const weir_resources *resources = weir_session_resources(graph->session);
    if (node->tasks->rule != HOMES_CYCLE || node->filter->route || resources->block_bytes > 0)
        return;
    int64_t rows = node->tasks->most_rows;
    for (int c = 0; c < node_connections(node); c++) {
        weir_access access = node_port(node, c)->access;
        if (access == WEIR_BLOCK)
            return;
        if (access != WEIR_SAME || c < node->input_count)
            continue;
        weir_description output = setup->outputs[c - node->input_count];
        output.rows = WEIR_UNKNOWN;
        if (output.cols > graph->streams[node->streams[node->lead]].description.cols &&
            output.type < WEIR_TYPES)
            rows = weir_min(rows, WIDENING * weir_session_block_rows(graph->session, output));
    }
    if (rows == node->tasks->most_rows)
        return;
    weir_layout *finer = weir_layout_dealt(node->tasks->rows, rows, resources->ranks);
    weir_layout_release(node->tasks);
    node->tasks = finer;
}

static weir_status choose_tasks(const weir_graph *graph, struct node *node, const weir_setup *setup)
{
    weir_layout *preset = node->tasks;
    bool as_preset = setup->tasks == preset;
    if (preset && !as_preset && (!setup->tasks || routing_regroups(node->routing)))
        return weir_fail(WEIR_BAD_INPUT, "describe may not take away the tasks of its input");
    if (!setup->tasks)
        return invent_tasks(graph, node, setup);
    if (routing_regroups(node->routing))
        return WEIR_OK;
    node->tasks = weir_layout_retain(setup->tasks);
    weir_layout_release(preset);

    if (as_preset)
        refine_tasks(graph, node, setup);
    weir_status status = node_check_lengths(graph, node);
    if (status == WEIR_OK && as_preset && !node->tasks->open &&
        node->tasks->blocks <= MOST_PLACED_TASKS && !homes_agree(graph, node))
        status = node_place(graph, node, node->tasks->blocks);
    return status;
}

static weir_status choose_copies(struct node *node, const weir_setup *setup, int threads)
{
    node->has_state =
        weir_filter_has_state(node->filter) || setup->state_bytes > 0 || node->is_source;
    if (setup->partitions < 1 || setup->partitions > WEIR_MAX_PARTITIONS || setup->copies < 0 ||
        setup->copies > WEIR_MAX_PARTITIONS)
        return weir_fail(WEIR_BAD_INPUT, "partitions and copies go from 1 to %d",
                         WEIR_MAX_PARTITIONS);
    if (node->is_source && node->routing == WEIR_BY_DEMAND)
        return weir_fail(WEIR_BAD_INPUT, "a source has no input to route by demand");
    bool takes_copies = node->is_source || node->routing == WEIR_BY_ROUND_ROBIN;
    if (setup->copies > 0 && !takes_copies)
        return weir_fail(WEIR_BAD_INPUT, "only a source of unknown length, or a filter that is "
                                         "routed round-robin, takes a number of copies");
    if (setup->copies > 0)
        node->copies = setup->copies;
    else if (node->is_source || (node->has_state && node->routing == WEIR_BY_LOCALITY))
        node->copies = 1;
    else if (!routing_regroups(node->routing))
        node->copies = (int64_t)node->rank_count * (node->has_state ? threads : 1);
    if (node->filter->ordered && node->copies > 1 && !routing_regroups(node->routing))
        return weir_fail(WEIR_BAD_INPUT, "it must see the whole stream in order, so it has one "
                                         "copy and cannot be routed otherwise");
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
        if (stream->port && stream->port->shrinks &&
            !layout_same_homes(stream->description.layout, node->tasks))
            return refuse(node_port(node, input),
                          "reads a stream of unknown length; run the graph that makes it");
    }
    return WEIR_OK;
}

static weir_layout *block_layout(const struct node *node, const weir_description *asked)
{
    const int any_rank = 0;
    const weir_layout *tasks = node->tasks;
    if (tasks->open || (asked->layout && asked->layout->blocks != tasks->blocks))
        return NULL;
    if (asked->layout)
        return layout_same_homes(asked->layout, tasks) ? weir_layout_retain(asked->layout)
                                                       : layout_combine(asked->layout, tasks);
    if (asked->rows < 0)
        return weir_layout_retain(node->tasks);
    weir_layout *cut = layout_cycle(tasks->blocks, asked->rows, &any_rank, 1);
    weir_layout *layout = layout_combine(cut, tasks);
    weir_layout_release(cut);
    return layout;
}

static weir_layout *emitted_layout(const weir_graph *graph, const struct node *node,
                                   const weir_port *port, weir_description asked)
{
    int64_t rows = asked.rows;
    asked.rows = WEIR_UNKNOWN;
    if (rows <= 0)
        rows = stream_block_rows(graph->session, asked, port->access != WEIR_LABELLED);
    /* A copy that got no task still finishes, on its own rank. */
    if (node->has_state)
        return node_open_layout(node, weir_min(rows, INT32_MAX));
    return layout_open(weir_min(rows, INT32_MAX), node->tasks->lowest_home,
                       node->tasks->highest_home);
}

/* A new reference to the output's layout, or NULL if `describe` gave too little to make one. */
static weir_layout *output_layout(const weir_graph *graph, const struct node *node,
                                  const weir_port *port, const weir_description *asked)
{
    const int first_rank = 0;
    if (port->access == WEIR_SAME)
        return weir_layout_retain(node->tasks);
    if (port->access == WEIR_REDUCE)
        return layout_cycle(1, asked->rows >= 0 ? asked->rows : 1, &first_rank, 1);
    if (port->access == WEIR_BLOCK)
        return block_layout(node, asked);
    if (access_emits(port->access))
        return emitted_layout(graph, node, port, *asked);
    return asked->layout && !asked->layout->open ? weir_layout_retain(asked->layout) : NULL;
}

static bool slices_alone(const struct node *node)
{
    for (int input = 0; input < node->input_count; input++)
        if (access_follows_rows(node_port(node, input)->access))
            return false;
    return node->output_count == 1;
}

static weir_status check_output(const weir_graph *graph, const struct node *node,
                                const weir_port *port, const weir_description *output)
{
    if (port->access == WEIR_BLOCK && (node->tasks->open || node->routing == WEIR_BY_DEMAND))
        return refuse(port, "is a BLOCK output, so its tasks cannot be routed by demand");
    if (!output->layout && port->access == WEIR_BLOCK)
        return refuse(port, "must have one block for each task");
    if (!output->layout || output->type == WEIR_ANY || output->type >= WEIR_TYPES ||
        output->cols < 1)
        return refuse(port, "needs a type, columns and rows or a layout from describe");
    if (!homes_exist(graph, output->layout))
        return refuse(port, "has a block whose home is not one of the ranks");
    if (access_merges(port->access) && !port->merge && output->type != WEIR_F64 &&
        output->type != WEIR_I64 && output->type != WEIR_U64)
        return refuse(port, "needs a merge function for its type");
    if (port->access == WEIR_ACCUMULATE && node->divisible && !slices_alone(node))
        return refuse(port, "gives a divisible filter its slices, so it must be the only output, "
                            "with no SAME or HALO input");
    return WEIR_OK;
}

static bool shape_fits(const weir_description *description)
{
    const weir_shape *shape = &description->shape;
    int64_t cols = 1;
    if (shape->axes < 0 || shape->axes > WEIR_MAX_AXES)
        return false;
    for (int axis = 0; axis < shape->axes - 1; axis++)
        cols *= shape->sizes[axis];
    return cols == description->cols;
}

weir_status filter_describe(const weir_filter *filter, weir_stream *const *inputs,
                            weir_setup *setup)
{
    int outputs = weir_filter_output_count(filter);
    weir_description few[WEIR_MAX_PORTS];
    weir_description *descriptions = setup->input_count > WEIR_MAX_PORTS
                                         ? weir_allocate(setup->input_count, sizeof *descriptions)
                                         : few;
    descriptions[0] = (weir_description){.cols = 1, .shape.axes = 1};
    for (int input = 0; input < setup->input_count; input++)
        descriptions[input] = inputs[input]->description;
    for (int output = 0; output < outputs; output++) {
        const weir_port *port = &filter->outputs[output];
        setup->outputs[output] = (weir_description){
            .type = port->type == WEIR_ANY ? descriptions[0].type : port->type,
            .rows = WEIR_UNKNOWN,
            .cols = port->cols > 0 ? port->cols : descriptions[0].cols,
            .shape = descriptions[0].shape,
        };
    }
    setup->inputs = descriptions;
    suspect = (struct suspect){filter, NULL, "in describe", -1,
                               weir_session_resources(setup->session)->rank};
    weir_status status = filter->describe ? filter->describe(setup) : WEIR_OK;
    suspect.filter = NULL;
    setup->inputs = NULL;
    if (descriptions != few)
        free(descriptions);
    for (int output = 0; output < outputs; output++)
        if (!shape_fits(&setup->outputs[output]))
            setup->outputs[output].shape = (weir_shape){0};
    return status;
}

static weir_status ask_filter(struct node *node, const struct call *call, weir_setup *asked)
{
    bool takes_halo = false;
    for (int input = 0; input < node->input_count; input++) {
        asked->halo = weir_max(asked->halo, node_port(node, input)->halo);
        takes_halo |= node_port(node, input)->access == WEIR_HALO;
    }
    weir_status status = filter_describe(node->filter, call->inputs, asked);
    if (status == WEIR_OK && asked->halo > 0 && !takes_halo)
        status = weir_fail(WEIR_BAD_INPUT, "describe sets a halo, but no input is WEIR_HALO");
    if (takes_halo && asked->halo == 0 && !node->filter->describe)
        status = weir_fail(WEIR_BAD_INPUT, "its WEIR_HALO input needs a `.halo` of some rows");
    node->halo = weir_clamp(asked->halo, 0, INT64_MAX / 4);
    node->grain = weir_max(asked->grain, 1);
    node->scratch_bytes = weir_max(asked->scratch_bytes, 0);
    node->gpu_scratch_bytes = weir_max(asked->gpu_scratch_bytes, 0);
    return status;
}

static weir_status settle_tasks(const weir_graph *graph, struct node *node, const struct call *call,
                                weir_setup *asked)
{
    const weir_placement *placement = &call->placement;
    weir_status status = WEIR_OK;
    node->lead = find_lead(node);
    if (routing_regroups(node->routing))
        status = start_regrouping(graph, node);
    else if (node->lead >= 0)
        node->tasks = weir_layout_retain(node_layout(graph, node, node->lead));
    asked->tasks = node->tasks;
    if (status == WEIR_OK)
        status = ask_filter(node, call, asked);
    if (status == WEIR_OK)
        status = choose_tasks(graph, node, asked);
    if (status == WEIR_OK)
        status = choose_copies(node, asked, weir_session_resources(graph->session)->threads);
    if (status != WEIR_OK)
        return status;

    node_deal(node);
    node->divisible = node->filter->divisible && !node->has_state && !filter_emits(node->filter);
    node->runs_on_gpu = placement->device != WEIR_DEVICE_CPU && !node->has_state &&
                        filter_can_use_gpu(node->filter);
    node->needs_gpu = placement->device == WEIR_DEVICE_GPU;
    if (!homes_exist(graph, node->tasks))
        return weir_fail(WEIR_BAD_INPUT, "a task's home is not one of the ranks");
    return check_shrunk_inputs(graph, node);
}

weir_status node_describe(const weir_graph *graph, struct node *node, const struct call *call,
                          weir_setup *setup)
{
    const weir_placement *placement = &call->placement;
    *setup = (weir_setup){
        .params = node->params,
        .input_count = node->input_count,
        .task_count = -1,
        .grain = 1,
        .state_bytes = (int64_t)node->filter->state_size,
        .partitions = placement->partitions != 0 ? placement->partitions : DEFAULT_PARTITIONS,
        .copies = placement->copies,
        .session = graph->session,
    };
    weir_status status = settle_tasks(graph, node, call, setup);
    setup->state_bytes = weir_max(setup->state_bytes, 0);
    for (int output = 0; output < node->output_count; output++) {
        const weir_port *port = &node->filter->outputs[output];
        weir_description *description = &setup->outputs[output];
        description->layout =
            status == WEIR_OK ? output_layout(graph, node, port, description) : NULL;
        if (status == WEIR_OK)
            status = check_output(graph, node, port, description);
    }
    return status;
}
