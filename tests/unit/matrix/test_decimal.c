/* Number conversion against the C library's, bit for bit. */
#include "filters/io/decimal.h"
#include "tests/unit/matrix/support.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLES = 40000
};

static decimal_table *table;

static void make_table(void)
{
    table = decimal_table_create();
}

static void free_table(void)
{
    decimal_table_destroy(table);
}

static void check_parse(const char *text)
{
    double value = NAN, expected = strtod(text, NULL);
    const char *end = text + strlen(text);
    if (decimal_parse(table, text, end, &value) != end || value != expected ||
        signbit(value) != signbit(expected))
        ck_abort_msg("%s gives %a, not %a", text, value, expected);
}

static double random_double(uint64_t *seed)
{
    double value = NAN;
    while (!isfinite(value)) {
        uint64_t bits = random_bits(seed);
        memcpy(&value, &bits, sizeof value);
    }
    return value;
}

START_TEST(parses_hard_cases)
{
    char cases[] =
        "0 -0.0 +1 .5 5. 1e23 8.5e22 9007199254740993 9007199254740993.0000000000000001 "
        "4.9e-324 2.4703282292062327e-324 2.4703282292062328e-324 1e-400 1e400 0e999 "
        "2.2250738585072011e-308 1.7976931348623157e308 1.7976931348623159e308 "
        "18446744073709551616 0.00000000000000000000000000000000001 1e99999999999999999999 "
        "000000000000000000000000012.5 0.99999999999999999999999";
    for (char *rest = cases; rest;)
        check_parse(strsep(&rest, " "));
}
END_TEST

START_TEST(parses_any_number_of_digits)
{
    uint64_t seed = 1;
    char text[64];
    for (int i = 0; i < SAMPLES; i++) {
        snprintf(text, sizeof text, "%.*e", i % 25, random_double(&seed));
        check_parse(text);
        snprintf(text, sizeof text, "%.*f", i % 30, ldexp((double)random_bits(&seed), -(i % 97)));
        check_parse(text);
    }
}
END_TEST

START_TEST(parses_numbers_next_to_a_tie)
{
    uint64_t seed = 2;
    char text[64];
    for (int i = 0; i < SAMPLES; i++) {
        double value = random_double(&seed);
        long double tie = ((long double)value + nextafter(value, 0)) / 2;
        snprintf(text, sizeof text, "%.*Le", 16 + i % 8, tie);
        check_parse(text);
    }
}
END_TEST

static double check_format(double value)
{
    char text[64];
    char *end = decimal_format(table, value, text);
    *end = '\0';
    if (end - text > DECIMAL_MAX_OUTPUT || strtod(text, NULL) != value)
        ck_abort_msg("%a is written as %s", value, text);
    return value;
}

START_TEST(formatted_numbers_read_back)
{
    uint64_t seed = 3;
    for (int i = 0; i < SAMPLES; i++) {
        check_format(random_double(&seed));
        check_format(ldexp((double)random_bits(&seed), -(i % 97)));
    }
    for (int exponent = -1074; exponent <= 1023; exponent++)
        check_format(nextafter(check_format(ldexp(1, exponent)), 0));
    for (int exponent = -323; exponent <= 308; exponent++)
        check_format(nextafter(check_format(pow(10, exponent)), 0));
    check_format(-DBL_MAX);
}
END_TEST

START_TEST(short_numbers_stay_short)
{
    char cases[] = "6 -1 0.5 0.1 -2220.874 0.00012 1.2e-5 1e+22 -1.5e+300";
    for (char *rest = cases; rest;) {
        const char *expected = strsep(&rest, " ");
        char text[64];
        *decimal_format(table, strtod(expected, NULL), text) = '\0';
        ck_assert_str_eq(text, expected);
    }
}
END_TEST

TCase *decimal_tests(void)
{
    TCase *tests = tcase_create("decimal");
    tcase_add_unchecked_fixture(tests, make_table, free_table);
    tcase_add_test(tests, parses_hard_cases);
    tcase_add_test(tests, parses_any_number_of_digits);
    tcase_add_test(tests, parses_numbers_next_to_a_tie);
    tcase_add_test(tests, formatted_numbers_read_back);
    tcase_add_test(tests, short_numbers_stay_short);
    return tests;
}
