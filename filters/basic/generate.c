/* The "range" and "random" sources. A sample is a function of its position, so the blocks and the
 * ranks do not matter. */

#include <weir/basic.h>
#include <weir/cast.h>
#include <weir/graph.h>

#include <inttypes.h>
#include <math.h>

#define MOST_SAMPLES 0x1p56

static weir_status describe_source(weir_setup *setup, weir_type type, int64_t rows, int64_t cols)
{
    if ((double)weir_max(rows, 1) * (double)cols > MOST_SAMPLES)
        return weir_fail(WEIR_BAD_INPUT, "%" PRId64 " rows of %" PRId64 " samples are too many",
                         rows, cols);
    setup->outputs[0] = (weir_description){type, rows, cols, .shape.axes = cols == 1};
    return WEIR_OK;
}

/* A cast would saturate. Floats take any i64, rounded. */
static bool range_fits(weir_type type, int64_t first, int64_t count)
{
#define LIMITS(NAME, type, least, most) [WEIR_##NAME] = {least, most},
    static const struct {
        int64_t least;
        uint64_t most;
    } limits[WEIR_TYPES] = {WEIR_SAMPLE_TYPES(LIMITS)};
    if (first > INT64_MAX - (count - 1))
        return false;
    int64_t last = first + (count - 1);
    return limits[type].most == 0 ||
           (first >= limits[type].least && (last < 0 || (uint64_t)last <= limits[type].most));
}

static weir_status count_describe(weir_setup *setup)
{
    const weir_range_params *params = setup->params;
    weir_status status = describe_source(setup, WEIR_I64, params->rows, params->cols);
    if (!status && params->rows > 0 &&
        !range_fits(params->type, params->start, params->rows * params->cols))
        status = weir_fail(WEIR_BAD_INPUT,
                           "the numbers do not all fit i64 and `type`; change `start` or `type`");
    return status;
}

static weir_status count_cpu(weir_task *task)
{
    const weir_range_params *params = weir_task_params(task);
    weir_view out = weir_task_output(task, 0);
    int64_t first = params->start + out.first_row * out.cols;
    for (int64_t i = 0; i < out.rows * out.cols; i++)
        ((int64_t *)out.data)[i] = first + i;
    return WEIR_OK;
}

static const weir_filter count_filter = {
    .name = "count_up",
    .help = "Number the samples",
    .outputs = {{"out", WEIR_I64}},
    .params_size = sizeof(weir_range_params),
    .divisible = true,
    .describe = count_describe,
    .cpu = count_cpu,
};

static weir_status range_build(weir_build *build)
{
    const weir_range_params *params = build->params;
    weir_stream *numbers = NULL;
    weir_graph_add(build->graph, &count_filter, params, NULL, 0, &numbers);
    if (params->type == WEIR_ANY || params->type == WEIR_I64)
        build->outputs[0] = weir_stream_retain(numbers);
    else
        weir_graph_add(build->graph, &weir_cast_filter, &(weir_cast_params){params->type}, &numbers,
                       1, build->outputs);
    weir_stream_release(numbers);
    return WEIR_OK;
}

const weir_filter weir_range_filter = {
    .name = "range",
    .help = "Count up, row by row",
    .outputs = {{"out"}},
    .params =
        {
            WEIR_REQUIRED(weir_range_params, rows, "how many", .least = 0, .most = INFINITY),
            WEIR_PARAM(weir_range_params, cols, 1, "in each row", .least = 1, .most = INFINITY),
            WEIR_PARAM(weir_range_params, start, 0, "the first number"),
            WEIR_PARAM(weir_range_params, type, WEIR_ANY, "auto is i64",
                       .choices = "auto" WEIR_TYPE_CHOICES),
        },
    .build = range_build,
    .only_records = true,
};

static weir_status random_describe(weir_setup *setup)
{
    const weir_random_params *params = setup->params;
    return describe_source(setup, params->type ? params->type : WEIR_F64, params->rows,
                           params->cols);
}

/* SplitMix64, which can start anywhere in its sequence. */
static inline uint64_t draw(uint64_t key, int64_t position)
{
    uint64_t bits = key + ((uint64_t)position + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

#define FILL(type, sample)                                                                         \
    for (int64_t i = 0; i < count; i++)                                                            \
    ((type *)out.data)[i] = (type)(sample)

static weir_status random_cpu(weir_task *task)
{
    uint64_t key = draw(((const weir_random_params *)weir_task_params(task))->seed, 0);
    weir_view out = weir_task_output(task, 0);
    int64_t first = out.first_row * out.cols, count = out.rows * out.cols;
    int64_t width = weir_type_bytes(out.type);
    if (out.type == WEIR_F64)
        FILL(double, (double)(int64_t)(draw(key, first + i) >> 11) * 0x1p-53);
    else if (out.type == WEIR_F32)
        FILL(float, (float)(int32_t)(draw(key, first + i) >> 40) * 0x1p-24F);
    else if (width == 1)
        FILL(uint8_t, draw(key, first + i));
    else if (width == 2)
        FILL(uint16_t, draw(key, first + i));
    else if (width == 4)
        FILL(uint32_t, draw(key, first + i));
    else
        FILL(uint64_t, draw(key, first + i));
    return WEIR_OK;
}

const weir_filter weir_random_filter = {
    .name = "random",
    .help = "Draw uniform samples: in [0, 1), or over all values of an integer type",
    .outputs = {{"out"}},
    .params =
        {
            WEIR_REQUIRED(weir_random_params, rows, "how many", .least = 0, .most = INFINITY),
            WEIR_PARAM(weir_random_params, cols, 1, "in each row", .least = 1, .most = INFINITY),
            WEIR_PARAM(weir_random_params, seed, 0, "the same seed gives the same samples"),
            WEIR_PARAM(weir_random_params, type, WEIR_ANY, "auto is f64",
                       .choices = "auto" WEIR_TYPE_CHOICES),
        },
    .divisible = true,
    .describe = random_describe,
    .cpu = random_cpu,
};
