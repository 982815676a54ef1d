/* The registry without plugins, which the end-to-end tests load, and the watch on launches. */
#include "runtime/plugin.h"
#include "tests/unit/suite.h"

#include <weir/registry.h>

#include <stdio.h>
#include <string.h>

enum {
    FILTERS = 41 /* a prime, so that any stride visits them all */
};

static weir_status do_nothing(weir_task *task)
{
    (void)task;
    return WEIR_OK;
}

static weir_filter named(const char *name)
{
    return (weir_filter){.name = name, .inputs = {{"in"}}, .outputs = {{"out"}}, .cpu = do_nothing};
}

static void expect_message(const char *part)
{
    ck_assert_msg(strstr(weir_error_message(), part), "%s", weir_error_message());
}

START_TEST(filters_are_listed_by_name)
{
    static char names[FILTERS][8];
    static weir_filter filters[FILTERS];
    weir_registry *registry = weir_registry_create();
    for (int turn = 0; turn < FILTERS; turn++) {
        int f = turn * 17 % FILTERS;
        snprintf(names[f], sizeof names[f], "f%02d", f);
        filters[f] = named(names[f]);
        ck_assert_int_eq(weir_registry_add(registry, &filters[f], names[f]), WEIR_OK);
    }
    ck_assert_int_eq(weir_registry_count(registry), FILTERS);
    for (int f = 0; f < FILTERS; f++) {
        ck_assert_ptr_eq(weir_registry_filter(registry, f), &filters[f]);
        ck_assert_ptr_eq(weir_registry_find(registry, names[f]), &filters[f]);
        ck_assert_str_eq(weir_registry_origin(registry, f), names[f]);
    }
    ck_assert_ptr_null(weir_registry_find(registry, "f0"));
    ck_assert_ptr_null(weir_registry_find(registry, "g"));
    weir_registry_destroy(registry);
}
END_TEST

START_TEST(a_refused_filter_changes_nothing)
{
    weir_filter first = named("twin");
    weir_filter second = named("twin");
    weir_filter idle = named("idle");
    idle.cpu = NULL;
    weir_registry *registry = weir_registry_create();
    ck_assert_int_eq(weir_registry_add(registry, &first, "north"), WEIR_OK);
    ck_assert_int_eq(weir_registry_add(registry, &second, "south"), WEIR_BAD_INPUT);
    expect_message("one from north and one from south");
    ck_assert_int_eq(weir_registry_add(registry, &idle, "east"), WEIR_BAD_INPUT);
    expect_message("east: ");
    ck_assert_int_eq(weir_registry_count(registry), 1);
    ck_assert_ptr_eq(weir_registry_find(registry, "twin"), &first);
    weir_registry_destroy(registry);
}
END_TEST

START_TEST(a_static_program_is_told_to_link_the_shared_library)
{
    weir_registry *registry = weir_registry_create();
    ck_assert_int_eq(weir_registry_load(registry, "/proc/self/exe"), WEIR_BAD_INPUT);
    expect_message("Weir::weir");
    weir_registry_destroy(registry);
}
END_TEST

static int pending_errors[2];
static int questions;

static int take_error(int runtime)
{
    int error = pending_errors[runtime];
    pending_errors[runtime] = 0;
    questions++;
    return error;
}

static int first_error(void)
{
    return take_error(0);
}

static int second_error(void)
{
    return take_error(1);
}

static const char *error_text(int error)
{
    return error == 9 ? "too many threads" : "another error";
}

START_TEST(each_runtime_is_asked_once_and_cleared)
{
    weir_watch_launches((weir_cuda_runtime){0});
    weir_watch_launches((weir_cuda_runtime){first_error, error_text});
    weir_watch_launches((weir_cuda_runtime){second_error, error_text});
    weir_watch_launches((weir_cuda_runtime){first_error, error_text});
    ck_assert_int_eq(plugins_check_launch(), WEIR_OK);
    ck_assert_int_eq(questions, 2);

    pending_errors[0] = pending_errors[1] = 9;
    ck_assert_int_eq(plugins_check_launch(), WEIR_FAILED);
    expect_message("test_registry failed: too many threads");
    ck_assert_int_eq(plugins_check_launch(), WEIR_OK);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("registry");
    TCase *tests = tcase_create("all");
    tcase_add_test(tests, filters_are_listed_by_name);
    tcase_add_test(tests, a_refused_filter_changes_nothing);
    tcase_add_test(tests, a_static_program_is_told_to_link_the_shared_library);
    tcase_add_test(tests, each_runtime_is_asked_once_and_cleared);
    suite_add_tcase(suite, tests);
    return suite;
}
