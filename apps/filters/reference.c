/* Turns a descriptor into JSON. */
#include "apps/filters/reference.h"

#include <weir/graph_file.h>

#include <stdlib.h>

static const char *const accesses[] = {
    [WEIR_SAME] = "same",       [WEIR_BLOCK] = "block",         [WEIR_HALO] = "halo",
    [WEIR_REGIONS] = "regions", [WEIR_BROADCAST] = "broadcast", [WEIR_ACCUMULATE] = "accumulate",
    [WEIR_REDUCE] = "reduce",   [WEIR_EMIT] = "emit",           [WEIR_LABELLED] = "labelled",
};

/* Takes over `text`, which may be NULL. */
static void add_text(json_t *object, const char *key, char *text)
{
    app_result_text(object, key, text);
    free(text);
}

/* A composite's ports say nothing of how the filters inside it touch the blocks. */
static json_t *describe_ports(const weir_filter *filter, const weir_port *ports, int count)
{
    json_t *list = json_array();
    for (const weir_port *port = ports; port < ports + count; port++) {
        json_t *object = json_object();
        app_result_text(object, "name", port->name);
        app_result_text(object, "type", port->type ? weir_type_name(port->type) : "any");
        json_object_set_new(object, "cols", port->cols ? json_integer(port->cols) : json_null());
        bool has_access = !filter->build || port->access != WEIR_SAME;
        app_result_text(object, "access", has_access ? accesses[port->access] : NULL);
        app_result_flag(object, "repeats", port->repeats);
        app_result_text(object, "help", port->help);
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *describe_params(const weir_filter *filter)
{
    json_t *list = json_array();
    void *defaults = weir_filter_default_params(filter);
    for (int number = 0; number < weir_filter_param_count(filter); number++) {
        const weir_param *param = &filter->params[number];
        json_t *object = json_object();
        app_result_text(object, "name", param->name);
        add_text(object, "takes", weir_param_describe(param));
        app_result_flag(object, "required", param->required);
        add_text(object, "default", param->required ? NULL : weir_param_format(param, defaults));
        app_result_text(object, "help", param->help);
        json_array_append_new(list, object);
    }
    free(defaults);
    return list;
}

json_t *app_reference_create(const weir_filter *filter, const char *origin)
{
    static const weir_param routing =
        WEIR_REQUIRED(weir_filter, routing, NULL, .choices = WEIR_ROUTING_WORDS);
    json_t *reference = json_object();
    app_result_text(reference, "name", filter->name);
    app_result_text(reference, "help", filter->help);
    app_result_text(reference, "origin", origin);
    app_result_flag(reference, "composite", filter->build != NULL);
    app_result_flag(reference, "cuda", filter->cuda != NULL);
    app_result_flag(reference, "divisible", filter->divisible);
    app_result_flag(reference, "stateful", weir_filter_has_state(filter));
    add_text(reference, "routing", weir_param_format(&routing, filter));
    json_object_set_new(reference, "inputs",
                        describe_ports(filter, filter->inputs, weir_filter_input_count(filter)));
    json_object_set_new(reference, "outputs",
                        describe_ports(filter, filter->outputs, weir_filter_output_count(filter)));
    json_object_set_new(reference, "params", describe_params(filter));
    return reference;
}
