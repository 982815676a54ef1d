/* The "sum" filter. Floats are added as f64. Integers are added in 128 bits, so the order of the
 * additions cannot matter, and are then checked against the 64 bits of the result. */
#include <weir/basic.h>
#include <weir/graph.h>
#include <weir/sample_kernels.h>

enum {
    WIDE_SAMPLES = sizeof(weir_wide) / sizeof(int64_t)
};

static const struct {
    weir_sum_kernel *add;
    weir_type result;
} by_type[WEIR_TYPES] = {
    [WEIR_U8] = {weir_kernel_sum_u8, WEIR_U64},   [WEIR_I8] = {weir_kernel_sum_i8, WEIR_I64},
    [WEIR_U16] = {weir_kernel_sum_u16, WEIR_U64}, [WEIR_I16] = {weir_kernel_sum_i16, WEIR_I64},
    [WEIR_U32] = {weir_kernel_sum_u32, WEIR_U64}, [WEIR_I32] = {weir_kernel_sum_i32, WEIR_I64},
    [WEIR_U64] = {weir_kernel_sum_u64, WEIR_U64}, [WEIR_I64] = {weir_kernel_sum_i64, WEIR_I64},
    [WEIR_F32] = {weir_kernel_sum_f32, WEIR_F64}, [WEIR_F64] = {weir_kernel_sum_f64, WEIR_F64},
};

/* The parameters of the steps below are the description of the result. */
static weir_status result_describe(weir_setup *setup)
{
    setup->outputs[0] = *(const weir_description *)setup->params;
    return WEIR_OK;
}

static weir_status add_cpu(weir_task *task)
{
    const weir_description *result = weir_task_params(task);
    weir_view in = weir_task_input(task, 0);
    by_type[in.type].add(weir_task_output(task, 0).data, in.data, in.rows * in.cols, result->cols);
    return WEIR_OK;
}

static const weir_filter add_floats_filter = {
    .name = "add_floats",
    .help = "Add up floats as f64",
    .inputs = {{"in"}},
    .outputs = {{"sums", WEIR_F64, WEIR_REDUCE}},
    .params_size = sizeof(weir_description),
    .divisible = true,
    .describe = result_describe,
    .cpu = add_cpu,
};

static weir_status wide_describe(weir_setup *setup)
{
    const weir_description *result = setup->params;
    setup->outputs[0] = (weir_description){WEIR_I64, 1, result->cols * WIDE_SAMPLES};
    return WEIR_OK;
}

static void merge_wide(void *into, const void *from, int64_t count)
{
    for (int64_t i = 0; i < count / WIDE_SAMPLES; i++)
        ((weir_wide *)into)[i] += ((const weir_wide *)from)[i];
}

static const weir_filter add_integers_filter = {
    .name = "add_integers",
    .help = "Add up integers in 128 bits",
    .inputs = {{"in"}},
    .outputs = {{"sums", WEIR_I64, WEIR_REDUCE, .merge = merge_wide}},
    .params_size = sizeof(weir_description),
    .divisible = true,
    .describe = wide_describe,
    .cpu = add_cpu,
};

static weir_status narrow_cpu(weir_task *task)
{
    const weir_wide *sums = weir_task_input(task, 0).data;
    weir_view out = weir_task_output(task, 0);
    for (int64_t col = 0; col < out.cols; col++) {
        uint64_t low = (uint64_t)sums[col];
        if (sums[col] != (out.type == WEIR_U64 ? (weir_wide)low : (weir_wide)(int64_t)low))
            return weir_fail(WEIR_BAD_INPUT,
                             "a sum of about %.3g does not fit %s; cast the input to f64",
                             (double)sums[col], weir_type_name(out.type));
        ((uint64_t *)out.data)[col] = low;
    }
    return WEIR_OK;
}

static const weir_filter narrow_filter = {
    .name = "narrow_sums",
    .help = "Check that sums fit 64 bits",
    .inputs = {{"wide", WEIR_I64}},
    .outputs = {{"sums"}},
    .params_size = sizeof(weir_description),
    .describe = result_describe,
    .cpu = narrow_cpu,
};

static weir_status sum_build(weir_build *build)
{
    const weir_description *in = weir_stream_description(build->inputs[0]);
    weir_description result = {by_type[in->type].result, .rows = 1, .cols = 1, .shape.axes = 1};
    if (((const weir_sum_params *)build->params)->per_column) {
        result.cols = in->cols;
        result.shape = in->shape;
    }
    if (result.type == WEIR_F64) {
        weir_graph_add(build->graph, &add_floats_filter, &result, build->inputs, 1, build->outputs);
        return WEIR_OK;
    }
    weir_stream *wide = NULL;
    weir_graph_add(build->graph, &add_integers_filter, &result, build->inputs, 1, &wide);
    weir_graph_add(build->graph, &narrow_filter, &result, &wide, 1, build->outputs);
    weir_stream_release(wide);
    return WEIR_OK;
}

const weir_filter weir_sum_filter = {
    .name = "sum",
    .help = "Add up all samples, or each column",
    .inputs = {{"in"}},
    .outputs = {{"sum", .help = "one row: f64 for floats, and exact i64 or u64 for integers"}},
    .params = {WEIR_PARAM(weir_sum_params, per_column, false, "a sum for each column")},
    .build = sum_build,
    .only_records = true,
};
