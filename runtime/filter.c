/* What follows from a filter's descriptor alone. */
#include "runtime/graph.h"

#include <stdio.h>
#include <string.h>

static int count_ports(const weir_port *ports)
{
    int count = 0;
    while (count < WEIR_MAX_PORTS && ports[count].name)
        count++;
    return count;
}

int weir_filter_input_count(const weir_filter *filter)
{
    return count_ports(filter->inputs);
}

int weir_filter_output_count(const weir_filter *filter)
{
    return count_ports(filter->outputs);
}

int weir_filter_param_count(const weir_filter *filter)
{
    int count = 0;
    while (count < WEIR_MAX_PARAMS && filter->params[count].name)
        count++;
    return count;
}

size_t filter_params_size(const weir_filter *filter)
{
    size_t described = filter->params[0].struct_size;
    return described > filter->params_size ? described : filter->params_size;
}

void *weir_filter_default_params(const weir_filter *filter)
{
    void *params = weir_allocate(1, filter_params_size(filter));
    for (int p = 0, count = weir_filter_param_count(filter); p < count; p++)
        weir_param_reset(&filter->params[p], params);
    return params;
}

struct title filter_title(const weir_filter *filter, const char *name)
{
    struct title title;
    if (name && filter->name && strcmp(name, filter->name) != 0)
        snprintf(title.text, sizeof title.text, "filter '%.100s' of step '%.*s'", filter->name,
                 (int)weir_min((int64_t)strcspn(name, "/"), 100), name);
    else
        snprintf(title.text, sizeof title.text, "filter '%.100s'",
                 filter->name ? filter->name : "");
    return title;
}

bool weir_filter_has_state(const weir_filter *filter)
{
    return filter->ordered || filter->state_size > 0 || filter->state_grows || filter->start ||
           filter->finish;
}

bool filter_emits(const weir_filter *filter)
{
    for (int output = 0; output < WEIR_MAX_PORTS && filter->outputs[output].name; output++)
        if (access_emits(filter->outputs[output].access))
            return true;
    return false;
}

/* The host would have to wait for a length, or for a state. */
bool filter_can_use_gpu(const weir_filter *filter)
{
    for (int output = 0; output < WEIR_MAX_PORTS && filter->outputs[output].name; output++)
        if (filter->outputs[output].shrinks)
            return false;
    return filter->cuda && !filter_emits(filter) && !weir_filter_has_state(filter);
}

static const char *port_fault(const weir_filter *filter, const weir_port *port, bool is_output)
{
    bool writes = access_merges(port->access) || access_emits(port->access);
    if ((unsigned)port->type >= WEIR_TYPES || (unsigned)port->access > WEIR_LABELLED)
        return "has no valid type and access";
    if (port->access != WEIR_SAME && port->access != WEIR_BLOCK && writes != is_output)
        return is_output ? "has an input's access" : "has an output's access";
    if ((port->access == WEIR_REGIONS || port->access == WEIR_ACCUMULATE) && !filter->route)
        return "needs a route function";
    if (port->shrinks && (!is_output || port->access != WEIR_BLOCK))
        return "shrinks, but is not a BLOCK output";
    if (port->access != WEIR_ACCUMULATE && port->finishes_in_order)
        return "finishes in order, but is not a WEIR_ACCUMULATE output";
    if (port->halo != 0 && (port->halo < 0 || port->access != WEIR_HALO))
        return "has a halo, so it must be a WEIR_HALO input, and the halo positive";
    if (is_output && port->access == WEIR_BLOCK && filter->divisible)
        return "is a BLOCK output, which a divisible filter cannot have";
    return NULL;
}

static weir_status check_ports(const weir_filter *filter, const weir_port *ports)
{
    for (int p = 0, count = count_ports(ports); p < count; p++) {
        const char *fault = port_fault(filter, &ports[p], ports == filter->outputs);
        if (ports[p].repeats && (ports == filter->outputs || p < count - 1))
            fault = "repeats, but is not the last input";
        for (int other = 0; other < p; other++)
            if (strcmp(ports[other].name, ports[p].name) == 0)
                fault = "has the name of another";
        if (fault)
            return weir_fail(WEIR_BAD_INPUT, "port '%s' %s", ports[p].name, fault);
    }
    return WEIR_OK;
}

weir_status weir_filter_check(const weir_filter *filter)
{
    if (!filter->name || !filter->name[0])
        return weir_fail(WEIR_BAD_INPUT, "it has no name");
    if (!filter->cpu == !filter->build)
        return weir_fail(WEIR_BAD_INPUT, "%s",
                         filter->cpu ? "it has both a cpu and a build function"
                                     : "it has no cpu function");
    for (int p = 1, count = weir_filter_param_count(filter); p < count; p++)
        if (filter->params[p].struct_size != filter->params[0].struct_size)
            return weir_fail(WEIR_BAD_INPUT, "its parameters are not fields of one struct");
    weir_status status = check_ports(filter, filter->inputs);
    return status == WEIR_OK ? check_ports(filter, filter->outputs) : status;
}
