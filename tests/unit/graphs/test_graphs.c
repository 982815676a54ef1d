/* Parameters and graph files as a program uses them. The command's tests cover what users type. */
#include "tests/unit/suite.h"

#include <weir/engine.h>
#include <weir/graph_file.h>
#include <weir/stock.h>

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct params {
    double gain;
    int64_t limit;
    int radius;
    unsigned mode;
    const char *edge;
};

static const weir_param gain = WEIR_PARAM(struct params, gain, 1.5, "", .least = 0, .most = 2.5);
static const weir_param limit = WEIR_PARAM(struct params, limit, (double)INT64_MAX, "");
static const weir_param radius = WEIR_PARAM(struct params, radius, -1, "", .least = 1, .most = 9);
static const weir_param mode = WEIR_PARAM(struct params, mode, "slow", "", .choices = "|fast|slow");
static const weir_param edge = WEIR_REQUIRED(struct params, edge, "", .choices = "wrap|mirror");

START_TEST(defaults_pass_their_checks)
{
    struct params params = {0};
    const weir_param *optional[] = {&gain, &limit, &radius, &mode};
    for (size_t at = 0; at < sizeof optional / sizeof *optional; at++) {
        weir_param_reset(optional[at], &params);
        ck_assert_int_eq(weir_param_check(optional[at], &params), WEIR_OK);
    }
    ck_assert(params.gain == 1.5 && params.limit == INT64_MAX);
    ck_assert(params.radius == -1 && params.mode == 2);
}
END_TEST

static void assert_refused(const weir_param *param, struct params params, const char *complaint)
{
    ck_assert_int_eq(weir_param_check(param, &params), WEIR_BAD_INPUT);
    ck_assert_msg(strstr(weir_error_message(), complaint), "%s", weir_error_message());
}

START_TEST(fields_that_a_program_set_are_checked)
{
    assert_refused(&gain, (struct params){.gain = NAN}, "'nan' is not a number from 0 to 2.5");
    assert_refused(&radius, (struct params){.radius = 0}, "'0' is not a whole number from 1 to 9");
    assert_refused(&mode, (struct params){.mode = 0}, "'0' is not one of fast|slow");
    assert_refused(&mode, (struct params){.mode = 3}, "'3' is not one of fast|slow");
    assert_refused(&edge, (struct params){0}, "'edge' is required");
    assert_refused(&edge, (struct params){.edge = "warp"}, "did you mean 'wrap'?");
}
END_TEST

/* Run it with LC_ALL set to a locale that has a decimal comma, where the machine has one. */
START_TEST(numbers_have_a_point_in_the_users_locale)
{
    setlocale(LC_ALL, "");
    struct params params = {0};
    ck_assert_int_eq(weir_param_parse(&gain, "0,25", &params), WEIR_BAD_INPUT);
    ck_assert_int_eq(weir_param_parse(&gain, "0.25", &params), WEIR_OK);
    ck_assert_int_eq(weir_param_parse(&limit, "1.5KIB", &params), WEIR_OK);
    ck_assert(params.gain == 0.25 && params.limit == 1536);
    char *text = weir_param_format(&gain, &params);
    ck_assert_str_eq(text, "0.25");
    free(text);
    setlocale(LC_ALL, "C");
}
END_TEST

static weir_graph_file *load(weir_session *session, weir_registry *registry, const char *text,
                             const char *setting)
{
    char path[] = "/tmp/weir-graph-XXXXXX";
    int descriptor = mkstemp(path);
    ck_assert_int_gt(dprintf(descriptor, "%s", text), 0);
    close(descriptor);

    char *copy = weir_format("%s", setting);
    const char *settings[] = {copy};
    weir_graph_file *file = NULL;
    weir_status status = weir_graph_file_load(
        session, &(weir_graph_file_options){path, registry, settings, 1}, &file);
    free(copy);
    unlink(path);
    ck_assert_msg(status == WEIR_OK, "%s", weir_error_message());
    return file;
}

START_TEST(a_file_runs_again_and_gives_arrays_of_any_size)
{
    weir_session *session = NULL;
    ck_assert_int_eq(weir_session_open(&(weir_options){.threads = 2}, &session), WEIR_OK);
    weir_registry *registry = weir_registry_create();
    ck_assert_int_eq(weir_stock_register(registry), WEIR_OK);
    weir_graph_file *file =
        load(session, registry, "steps: {range: {params: {rows: 1e6}}}", "range.start=5");
    weir_registry_destroy(registry);

    ck_assert_int_eq(weir_graph_file_result_count(file), 1);
    ck_assert_str_eq(weir_graph_file_result_name(file, 0), "range");
    ck_assert_ptr_null(weir_graph_file_result(file, 0));
    for (int run = 0; run < 2; run++) {
        int64_t last = 0;
        ck_assert_int_eq(weir_graph_file_run(file), WEIR_OK);
        weir_stream *array = weir_graph_file_result(file, 0);
        ck_assert_int_eq(weir_array_read(session, array, (weir_region){999999, 1}, &last), WEIR_OK);
        ck_assert_int_eq(last, 1000004);
    }
    weir_graph_file_destroy(file);
    ck_assert_int_eq(weir_session_close(session, WEIR_OK), WEIR_OK);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("graphs");
    TCase *cases = tcase_create("programs");
    tcase_add_test(cases, defaults_pass_their_checks);
    tcase_add_test(cases, fields_that_a_program_set_are_checked);
    tcase_add_test(cases, numbers_have_a_point_in_the_users_locale);
    tcase_add_test(cases, a_file_runs_again_and_gives_arrays_of_any_size);
    suite_add_tcase(suite, cases);
    return suite;
}
