/* Records what a device does, by its own clock. The host reads the times later, and never waits. */
#ifndef WEIR_DATASERVICE_DEVICE_TIMER_H
#define WEIR_DATASERVICE_DEVICE_TIMER_H

#include "dataservice/recorder.h"
#include "runtime/device.h"

/* From now on, the device's uploads and downloads are recorded. */
void device_timer_start(struct device *device, struct recorder *recorder);

/* Records what the device has finished, and stops. Takes NULL, or a device that has no timer. */
void device_timer_stop(struct device *device);

/* Bracket other work that is put in the queue. */
void device_timer_begin(struct device *device, int track, const char *name, int64_t amount);
void device_timer_end(struct device *device);

#endif
