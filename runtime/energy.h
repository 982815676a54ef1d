/* A card's energy counter, read through NVML, which comes with the driver. */
#ifndef WEIR_RUNTIME_ENERGY_H
#define WEIR_RUNTIME_ENERGY_H

#include <weir/support.h>

struct energy_meter;

struct energy_reading {
    int64_t card;        /* the same on all ranks that share the card; 0 if nothing is known */
    int64_t millijoules; /* of the whole card, since the meter was opened */
};

/* Returns NULL, which the other calls take, if the card has no counter. */
struct energy_meter *energy_open(const char *pci_address);
struct energy_reading energy_read(const struct energy_meter *meter);
void energy_close(struct energy_meter *meter);

#endif
