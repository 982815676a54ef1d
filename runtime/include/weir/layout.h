/* A layout cuts a run of rows into consecutive blocks and gives each block a home rank.
 * Layouts are reference-counted, and only a run changes one; all ranks build the same ones. Create,
 * retain and release them on the driver's thread; read them on any. */
#ifndef WEIR_LAYOUT_H
#define WEIR_LAYOUT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_layout weir_layout;

typedef struct weir_region {
    int64_t first_row;
    int64_t rows;
} weir_region;

/* Block i has `rows[i]` rows, which may be 0, and lives on rank `homes[i]`. */
weir_layout *weir_layout_create(int64_t blocks, const int64_t *rows, const int *homes);

/* Blocks of `block_rows` rows, the last one shorter; each of `ranks` gets a consecutive share. */
weir_layout *weir_layout_even(int64_t rows, int64_t block_rows, int ranks);

/* The same cut, with the blocks dealt to the ranks in turn. All ranks then work near one place in
 * the stream, which suits a graph that emits rows or delivers them in order. */
weir_layout *weir_layout_dealt(int64_t rows, int64_t block_rows, int ranks);

weir_layout *weir_layout_retain(weir_layout *layout);
void weir_layout_release(weir_layout *layout); /* takes NULL */

/* The layout of a stream of unknown length is open: its rows are WEIR_UNKNOWN until its graph has
 * run. Of such a layout, ask only for the rows and the most rows, unless the stream was kept. */
enum {
    WEIR_UNKNOWN = -1
};

int64_t weir_layout_rows(const weir_layout *layout);
int64_t weir_layout_most_rows(const weir_layout *layout); /* that any block has or will have */
int64_t weir_layout_blocks(const weir_layout *layout);
weir_region weir_layout_block(const weir_layout *layout, int64_t block);
int weir_layout_home(const weir_layout *layout, int64_t block);

/* The block that holds `row`. */
int64_t weir_layout_find(const weir_layout *layout, int64_t row);

#ifdef __cplusplus
}
#endif

#endif
