/* The parts of the suite for progress, records and verdicts. */
#ifndef WEIR_TESTS_OBSERVE_SUITE_H
#define WEIR_TESTS_OBSERVE_SUITE_H

#include "tests/unit/engine/harness.h"

TCase *progress_tests(void);
TCase *recorder_tests(void);
TCase *verdict_tests(void);

#endif
