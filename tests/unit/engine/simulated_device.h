/* A stand-in for a GPU, for testing tiers and placement without one. It runs filters' CPU functions
 * on memory of its own, which faults when anything else touches it and is poisoned when it is new.
 * It refuses to hold more than its capacity. */
#ifndef WEIR_TESTS_SIMULATED_DEVICE_H
#define WEIR_TESTS_SIMULATED_DEVICE_H

#include "runtime/device.h"

struct device *simulated_device_create(int64_t capacity);

#endif
