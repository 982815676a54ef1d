/* What every unit-test program defines; main.c runs it. */
#ifndef WEIR_TESTS_SUITE_H
#define WEIR_TESTS_SUITE_H

#include <check.h>

Suite *test_suite(void);

#endif
