/* Writes a large output in the background, past the page cache. A worker pays for one copy into a
 * small ring, and goes on. */
#ifndef WEIR_DATASERVICE_WRITE_BEHIND_H
#define WEIR_DATASERVICE_WRITE_BEHIND_H

#include "dataservice/recorder.h"

enum {
    WRITE_BEHIND_BYTES = 4 << 20
};

struct write_behind;

/* Borrows the descriptor. Returns NULL where the system offers no direct I/O or no threads. */
struct write_behind *write_behind_create(int descriptor, struct recorder *recorder);

/* On any thread. Returns 0, or the errno value of any write so far. */
int write_behind_put(struct write_behind *behind, int64_t offset, const char *data, int64_t bytes);

/* Waits for all writes, frees everything and returns the same. Takes NULL. */
int write_behind_finish(struct write_behind *behind);

#endif
