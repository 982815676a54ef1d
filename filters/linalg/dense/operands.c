/* Checks and converts the inputs of dense operations. */
#include "filters/linalg/dense/operands.h"

#include <inttypes.h>
#include <stdio.h>

weir_type product_type(weir_type a, weir_type b)
{
    bool fit = weir_type_fits(a, WEIR_F32) && weir_type_fits(b, WEIR_F32);
    return fit && (a == WEIR_F32 || b == WEIR_F32) ? WEIR_F32 : WEIR_F64;
}

weir_stream *stream_as_type(weir_graph *graph, weir_stream *stream, weir_type type)
{
    if (!stream || weir_stream_description(stream)->type == type)
        return weir_stream_retain(stream);
    weir_stream *cast = NULL;
    weir_graph_add(graph, &weir_cast_filter, &(weir_cast_params){type}, &stream, 1, &cast);
    return cast;
}

weir_status add_product(weir_build *build, const weir_filter *filter, const void *params, bool swap)
{
    weir_stream *first = build->inputs[swap];
    weir_stream *second = build->inputs[!swap];
    weir_type type =
        product_type(weir_stream_description(first)->type, weir_stream_description(second)->type);
    weir_stream *inputs[2] = {stream_as_type(build->graph, first, type)};
    inputs[1] = second == first ? weir_stream_retain(inputs[0])
                                : stream_as_type(build->graph, second, type);
    weir_graph_add(build->graph, filter, params, inputs, 2, build->outputs);
    weir_stream_release(inputs[0]);
    weir_stream_release(inputs[1]);
    return weir_graph_status(build->graph);
}

struct shape_text shape_text(const weir_description *description)
{
    struct shape_text shape;
    int axes = description->shape.axes ? description->shape.axes : 2;
    int used = description->rows == WEIR_UNKNOWN
                   ? snprintf(shape.text, sizeof shape.text, "%sN", axes == 1 ? "a vector of " : "")
                   : snprintf(shape.text, sizeof shape.text, "%s%" PRId64,
                              axes == 1 ? "a vector of " : "", description->rows);
    for (int axis = 1; axis < axes; axis++)
        used += snprintf(shape.text + used, sizeof shape.text - (size_t)used, " x %" PRId64,
                         axes == 2 ? description->cols : description->shape.sizes[axis - 1]);
    return shape;
}

weir_status require_one_shape(const weir_description *x, const weir_description *y)
{
    bool known = x->rows != WEIR_UNKNOWN && y->rows != WEIR_UNKNOWN;
    if (x->cols == y->cols && (x->rows == y->rows || !known))
        return WEIR_OK;
    return weir_fail(WEIR_BAD_INPUT, "x is %s and y is %s, but they must have the same shape",
                     shape_text(x).text, shape_text(y).text);
}

weir_blas_call blas_call(const weir_task *task, int64_t workspace_bytes)
{
    return (weir_blas_call){weir_task_input(task, 0).type == WEIR_F32, weir_task_stream(task),
                            weir_task_scratch(task), workspace_bytes};
}

weir_status blas_status(const char *problem)
{
    return problem ? weir_fail(WEIR_FAILED, "%s", problem) : WEIR_OK;
}
