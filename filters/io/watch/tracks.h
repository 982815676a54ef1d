/* What traces and reports call the tracks that every rank has. */
#ifndef WEIR_FILTERS_WATCH_TRACKS_H
#define WEIR_FILTERS_WATCH_TRACKS_H

#include <weir/record.h>
#include <weir/session.h>

static inline const char *watch_track_name(int track)
{
    static const char *const names[] = {
        [WEIR_TRACK_PHASE] = "phase",           [WEIR_TRACK_DRIVER] = "driver",
        [WEIR_TRACK_READ] = "disk read",        [WEIR_TRACK_WRITE] = "disk write",
        [WEIR_TRACK_SPILL] = "disk spill",      [WEIR_TRACK_SEND] = "link",
        [WEIR_TRACK_WAIT] = "waiting",          [WEIR_TRACK_GPU] = "GPU",
        [WEIR_TRACK_GPU_COPY] = "GPU copies",   [WEIR_TRACK_MEMORY] = "memory",
        [WEIR_TRACK_GPU_MEMORY] = "GPU memory", [WEIR_TRACK_WORKERS] = "worker",
    };
    return names[weir_min(track, WEIR_TRACK_WORKERS)];
}

/* The budget that a track of levels counts against. */
static inline int64_t watch_track_budget(const weir_resources *resources, int track)
{
    return track == WEIR_TRACK_MEMORY ? resources->memory : resources->gpu_memory;
}

#endif
