/* The eigensolver's tests. */
#include "tests/unit/suite.h"

#include "tests/unit/eig/solve.h"

Suite *test_suite(void)
{
    Suite *suite = suite_create("eig");
    suite_add_tcase(suite, spectra_tests());
    suite_add_tcase(suite, copies_tests());
    suite_add_tcase(suite, limits_tests());
    suite_add_tcase(suite, filter_tests());
    return suite;
}
