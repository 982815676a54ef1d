/* The kernels against naive loops, on the CPU and on the GPU if there is one. */
#include "tests/unit/suite.h"
#include "tests/unit/kernels/support.h"

Suite *test_suite(void)
{
    Suite *suite = suite_create("kernels");
    TCase *cases[] = {tiles_case(), spmm_case(), vectors_case(), dense_case()};
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        tcase_add_checked_fixture(cases[i], NULL, release_all);
        suite_add_tcase(suite, cases[i]);
    }
    return suite;
}
