/* The tests of matrix input, output and generators. */
#include "tests/unit/suite.h"

#include "tests/unit/matrix/support.h"

Suite *test_suite(void)
{
    Suite *suite = suite_create("matrix");
    suite_add_tcase(suite, decimal_tests());
    suite_add_tcase(suite, market_tests());
    suite_add_tcase(suite, sort_tests());
    suite_add_tcase(suite, generator_tests());
    suite_add_tcase(suite, store_tests());
    return suite;
}
