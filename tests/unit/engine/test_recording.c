/* What happens as filters are added: conversion, defaults, composites, rehearsal and refusals. */
#include "tests/unit/engine/toy_filters.h"

#include <math.h>
#include <string.h>

static weir_session *session;
static weir_graph *graph;

static void open_graph(weir_options options)
{
    session = open_session(options);
    graph = weir_graph_create(session);
}

static void close_graph(void)
{
    weir_graph_destroy(graph);
    assert_ok(weir_session_close(session, WEIR_OK));
}

static void assert_refused(weir_status status, const char *cause)
{
    ck_assert_int_ne(status, WEIR_OK);
    ck_assert_msg(strstr(weir_error_message(), cause), "'%s' lacks '%s'", weir_error_message(),
                  cause);
    weir_graph_destroy(graph);
    weir_session_close(session, status);
}

static weir_stream *column(weir_type type, const void *values, int64_t rows)
{
    weir_stream *array = NULL;
    assert_ok(weir_array_from_memory(session, (weir_description){type, rows, 1}, values, &array));
    return array;
}

/* Records a filter on a stream, which it releases. */
static weir_stream *then(const weir_filter *filter, const void *params, weir_stream *input)
{
    weir_stream *output = NULL;
    weir_graph_add(graph, filter, params, &input, input != NULL, &output);
    weir_stream_release(input);
    return output;
}

static void run_into(weir_stream *stream, void *values)
{
    assert_ok(weir_graph_run(graph));
    assert_ok(weir_array_read(session, stream,
                              (weir_region){0, weir_stream_description(stream)->rows}, values));
    weir_stream_release(stream);
}

struct scaling {
    double gain;
};

static weir_status scale(weir_task *task)
{
    const struct scaling *params = weir_task_params(task);
    weir_view in = weir_task_input(task, 0);
    for (int64_t r = 0; r < in.rows; r++)
        ((float *)weir_task_output(task, 0).data)[r] = ((float *)in.data)[r] * (float)params->gain;
    return WEIR_OK;
}

static const weir_filter scaler = {
    "scale",
    .inputs = {{"in", WEIR_F32}},
    .outputs = {{"out", WEIR_F32}},
    .params = {WEIR_PARAM(struct scaling, gain, 1.5, "the factor", .least = 0, .most = 9)},
    .cpu = scale,
};

START_TEST(a_port_converts_what_fits_and_parameters_have_defaults)
{
    open_graph((weir_options){0});
    float found[2];
    run_into(then(&scaler, NULL, column(WEIR_I16, (int16_t[]){-32768, 2}, 2)), found);
    ck_assert_float_eq(found[0], -49152);
    ck_assert_float_eq(found[1], 3);
    close_graph();
}
END_TEST

START_TEST(a_conversion_that_could_change_values_is_refused)
{
    open_graph((weir_options){0});
    then(&scaler, NULL, column(_i ? WEIR_F64 : WEIR_I32, &(double){0}, 1));
    assert_refused(weir_graph_status(graph), _i ? "takes f32, not f64" : "takes f32, not i32");
}
END_TEST

START_TEST(a_parameter_out_of_range_is_refused)
{
    open_graph((weir_options){0});
    then(&scaler, &(struct scaling){10}, column(WEIR_F32, &(float){0}, 1));
    assert_refused(weir_graph_status(graph), "gain");
}
END_TEST

static void cast_through(const double *values, int64_t count, weir_type middle, weir_type last,
                         void *found)
{
    weir_stream *stream = column(WEIR_F64, values, count);
    stream = then(&weir_cast_filter, &(weir_cast_params){middle}, stream);
    run_into(then(&weir_cast_filter, &(weir_cast_params){last}, stream), found);
}

/* Through every pair of types, against rounding and clamping in long double. */
START_TEST(casts_round_and_saturate)
{
    static const long double ranges[WEIR_TYPES][2] = {
        [WEIR_U8] = {0, UINT8_MAX},   [WEIR_I8] = {INT8_MIN, INT8_MAX},
        [WEIR_U16] = {0, UINT16_MAX}, [WEIR_I16] = {INT16_MIN, INT16_MAX},
        [WEIR_U32] = {0, UINT32_MAX}, [WEIR_I32] = {INT32_MIN, INT32_MAX},
        [WEIR_U64] = {0, UINT64_MAX}, [WEIR_I64] = {INT64_MIN, INT64_MAX}};
    static const double values[] = {0,     0.5,    1.5,     -2.5,   -0.75,  127.5, 255.5,    -129,
                                    65536, 0x1p31, -0x1p40, 0x1p63, 0x1p70, NAN,   -INFINITY};
    enum {
        COUNT = sizeof values / sizeof *values
    };
    if (_i && !has_gpu())
        return;
    open_graph((weir_options){.device = _i ? WEIR_DEVICE_GPU : WEIR_DEVICE_CPU});
    for (int pair = 0; pair < (WEIR_TYPES - 1) * (WEIR_TYPES - 1); pair++) {
        weir_type types[] = {(weir_type)(1 + pair / (WEIR_TYPES - 1)),
                             (weir_type)(1 + pair % (WEIR_TYPES - 1))};
        double samples[COUNT];
        double found[COUNT];
        cast_through(values, COUNT, types[0], types[1], samples);
        run_into(then(&weir_cast_filter, &(weir_cast_params){WEIR_F64},
                      column(types[1], samples, COUNT)),
                 found);
        for (int v = 0; v < COUNT; v++) {
            long double x = values[v];
            for (int t = 0; t < 2; t++) {
                const long double *range = ranges[types[t]];
                if (range[1] > 0)
                    x = isnan(x) ? 0 : fminl(fmaxl(rintl(x), range[0]), range[1]);
                else
                    x = types[t] == WEIR_F32 ? (float)x : (double)x;
            }
            ck_assert_msg(isnan(x) ? isnan(found[v]) : found[v] == (double)x, "%g as %s, %s is %g",
                          values[v], weir_type_name(types[0]), weir_type_name(types[1]), found[v]);
        }
    }
    close_graph();
}
END_TEST

static int outcomes[3];

static weir_status count_outcome(void *context, weir_status outcome)
{
    (void)context;
    outcomes[outcome]++;
    return outcome;
}

/* Scales by the number of rows, which it must know. */
static weir_status build_stretch(weir_build *build)
{
    struct scaling params = {(double)weir_stream_description(build->inputs[0])->rows};
    weir_graph_add(build->graph, &scaler, &params, build->inputs, 1, build->outputs);
    weir_graph_defer(build->graph, count_outcome, NULL);
    return WEIR_OK;
}

static const weir_filter stretcher = {"stretch", .inputs = {{"in", WEIR_F32}},
                                      .outputs = {{"out", WEIR_F32, .cols = 1}},
                                      .needs_length = true, .build = build_stretch};

/* 1, 2, 2 and 4, as floats of unknown length. */
static weir_stream *open_stream(void)
{
    weir_stream *stream = column(WEIR_I64, (int64_t[]){1, 2, 3, 4}, 4);
    stream = then(&toy_repeat, &(struct toy){.cols = 1}, stream);
    ck_assert_int_eq(weir_stream_description(stream)->rows, WEIR_UNKNOWN);
    return then(&weir_cast_filter, &(weir_cast_params){WEIR_F32}, stream);
}

START_TEST(a_composite_that_needs_a_length_runs_what_came_before)
{
    open_graph((weir_options){0});
    memset(outcomes, 0, sizeof outcomes);
    weir_stream *stream = then(&stretcher, NULL, open_stream());
    ck_assert_int_gt(session_stats(session).cpu_tasks, 0);
    ck_assert_int_eq(outcomes[WEIR_OK], 0);
    float found[4];
    run_into(stream, found);
    const float expected[] = {4, 8, 8, 16};
    for (int r = 0; r < 4; r++)
        ck_assert_float_eq(found[r], expected[r]);
    close_graph();
    ck_assert_int_eq(outcomes[WEIR_OK], 1);
    ck_assert_int_eq(outcomes[WEIR_FAILED], 0);
}
END_TEST

START_TEST(a_rehearsal_finds_a_late_mistake_without_running)
{
    open_graph((weir_options){0});
    memset(outcomes, 0, sizeof outcomes);
    weir_graph_rehearse(graph);
    weir_graph_defer(graph, count_outcome, NULL);
    weir_stream *stream = then(&scaler, NULL, then(&stretcher, NULL, open_stream()));
    assert_ok(weir_graph_status(graph));
    then(&toy_map, &(struct toy){0}, stream);
    ck_assert_int_eq(session_stats(session).cpu_tasks, 0);
    assert_refused(weir_graph_status(graph), "filter 'map': port 'in' takes i64, not f32");
    ck_assert_int_eq(outcomes[WEIR_OK], 0);
    ck_assert_int_eq(outcomes[WEIR_FAILED], 1);
}
END_TEST

START_TEST(streams_that_end_at_different_lengths_are_refused)
{
    open_graph((weir_options){0});
    struct toy toy = {.cols = 1};
    weir_stream *fixed = column(WEIR_I64, (int64_t[]){2, _i % 2 * 2, 0}, 3);
    weir_stream *emitted = then(&toy_repeat, &toy, weir_stream_retain(fixed));
    weir_stream *inputs[] = {_i / 2 ? fixed : emitted, _i / 2 ? emitted : fixed};
    weir_stream *outputs[2];
    weir_graph_add(graph, &toy_mix, &toy, inputs, 2, outputs);
    for (int s = 0; s < 2; s++) {
        weir_stream_release(inputs[s]);
        weir_stream_release(outputs[s]);
    }
    assert_refused(weir_graph_run(graph), "filter 'mix': its inputs differ in length");
}
END_TEST

static weir_status emit_input(weir_task *task)
{
    weir_view in = weir_task_input(task, 0);
    return in.rows > 0 ? weir_task_emit(task, 0, in.data, in.rows)
                       : weir_task_emit(task, 0, &(int64_t){0}, 1);
}

/* The surplus comes in the round in which the reader takes its last task. */
START_TEST(a_row_too_many_at_the_very_end_is_refused)
{
    static const weir_filter padder = {"pad", .inputs = {{"in", WEIR_I64}},
                                       .outputs = {{"out", WEIR_I64, WEIR_EMIT}}, .cpu = emit_input,
                                       .finish = emit_input};
    open_graph((weir_options){0});
    struct toy toy = {.cols = 1};
    weir_stream *inputs[] = {column(WEIR_I64, (int64_t[]){1, 2}, 2), NULL};
    inputs[1] = then(&padder, NULL, then(&toy_recut, &toy, weir_stream_retain(inputs[0])));
    weir_stream *outputs[2];
    weir_graph_add(graph, &toy_mix, &toy, inputs, 2, outputs);
    for (int s = 0; s < 2; s++) {
        weir_stream_release(inputs[s]);
        weir_stream_release(outputs[s]);
    }
    assert_refused(weir_graph_run(graph), "port 'y' has 3 rows, not 2");
}
END_TEST

START_TEST(a_pin_decides_the_device)
{
    open_graph((weir_options){.gpu_memory = WEIR_MIB});
    weir_stream *input = column(WEIR_I64, &(int64_t){1}, 1);
    weir_stream *output = NULL;
    weir_graph_add_placed(graph, &toy_map, &(struct toy){0}, &input, 1, &output,
                          &(weir_placement){.device = _i ? WEIR_DEVICE_GPU : WEIR_DEVICE_CPU});
    weir_stream_release(input);
    uint64_t found = 0;
    run_into(output, &found);
    ck_assert_uint_eq(found, scramble(1));
    ck_assert_int_eq(session_stats(session).gpu_tasks, _i);
    close_graph();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("engine recording");
    TCase *cases = tcase_create("recording");
    tcase_add_test(cases, a_port_converts_what_fits_and_parameters_have_defaults);
    tcase_add_loop_test(cases, a_conversion_that_could_change_values_is_refused, 0, 2);
    tcase_add_test(cases, a_parameter_out_of_range_is_refused);
    tcase_add_loop_test(cases, casts_round_and_saturate, 0, 2);
    tcase_add_test(cases, a_composite_that_needs_a_length_runs_what_came_before);
    tcase_add_test(cases, a_rehearsal_finds_a_late_mistake_without_running);
    tcase_add_loop_test(cases, streams_that_end_at_different_lengths_are_refused, 0, 4);
    tcase_add_test(cases, a_row_too_many_at_the_very_end_is_refused);
    tcase_add_loop_test(cases, a_pin_decides_the_device, 0, 2);
    suite_add_tcase(suite, cases);
    return suite;
}
