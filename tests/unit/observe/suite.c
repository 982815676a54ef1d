/* Tests on made-up times, which no load on the machine can change. */
#include "tests/unit/observe/suite.h"

Suite *test_suite(void)
{
    Suite *suite = suite_create("observe");
    suite_add_tcase(suite, progress_tests());
    suite_add_tcase(suite, recorder_tests());
    suite_add_tcase(suite, verdict_tests());
    return suite;
}
