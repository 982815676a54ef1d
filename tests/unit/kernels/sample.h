/* Seeded sparse matrices that between them reach every case of the packer. */
#ifndef WEIR_TESTS_KERNELS_SAMPLE_H
#define WEIR_TESTS_KERNELS_SAMPLE_H

#include "tests/unit/kernels/support.h"

enum {
    SAMPLE_COUNT = 8
};

typedef struct sample {
    weir_entry *entries;
    int64_t count;
    weir_window window; /* holds them all */
    uint8_t *packed;
    int64_t bytes, segments;
    weir_tile *tiles;
    int64_t tile_count;
} sample;

/* Everything lasts until release_all. */
sample sample_make(int index);

/* Packs into buffers of exactly the sizes that weir_tiles_limits gives. */
sample sample_pack(weir_entry *entries, int64_t count, weir_window window);

/* The directory of all the tiles, or NULL if they are refused. */
uint32_t *sample_directory(const sample *matrix, weir_window window, int64_t *words);

#endif
