/* NVML is loaded only once a GPU is in use, so Weir builds and runs without it. */
#include "runtime/energy.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    UUID_BYTES = 96
};

/* Each call returns 0 for success. */
struct energy_meter {
    int (*start)(void);
    int (*stop)(void);
    int (*find)(const char *pci_address, void **card);
    int (*identify)(void *card, char *uuid, unsigned bytes);
    int (*count)(void *card, unsigned long long *millijoules);
    void *card;
    int64_t identity;
    unsigned long long at_start;
};

static bool load(struct energy_meter *meter)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (!library)
        return false;
    *(void **)&meter->start = dlsym(library, "nvmlInit_v2");
    *(void **)&meter->stop = dlsym(library, "nvmlShutdown");
    *(void **)&meter->find = dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2");
    *(void **)&meter->identify = dlsym(library, "nvmlDeviceGetUUID");
    *(void **)&meter->count = dlsym(library, "nvmlDeviceGetTotalEnergyConsumption");
    return meter->start && meter->stop && meter->find && meter->identify && meter->count;
}

struct energy_meter *energy_open(const char *pci_address)
{
    struct energy_meter meter = {0};
    char uuid[UUID_BYTES] = "";
    if (!load(&meter) || meter.start() != 0)
        return NULL;
    if (meter.find(pci_address, &meter.card) != 0 ||
        meter.identify(meter.card, uuid, sizeof uuid) != 0 ||
        meter.count(meter.card, &meter.at_start) != 0) {
        meter.stop();
        return NULL;
    }
    meter.identity = (int64_t)(weir_hash(uuid, (int64_t)strlen(uuid), 0) >> 1) | 1;
    return weir_duplicate(&meter, 1, sizeof meter);
}

struct energy_reading energy_read(const struct energy_meter *meter)
{
    unsigned long long now = 0;
    if (!meter || meter->count(meter->card, &now) != 0)
        return (struct energy_reading){0};
    return (struct energy_reading){meter->identity, (int64_t)(now - meter->at_start)};
}

void energy_close(struct energy_meter *meter)
{
    if (meter)
        meter->stop();
    free(meter);
}
