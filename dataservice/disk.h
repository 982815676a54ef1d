/* Reads, writes and long copies in the background, on libuv's pool. */
#ifndef WEIR_DATASERVICE_DISK_H
#define WEIR_DATASERVICE_DISK_H

#include "dataservice/block.h"

struct disk;

/* Sets `made` on failure too, so that the ranks can still agree on it. */
weir_status disk_create(struct data_service *data, struct disk **made);
void disk_destroy(struct disk *disk); /* waits for what is under way */

/* Reads a range of the joined extents, and tests the checksums of those it touches. The backing
 * must last until `done`. */
void disk_read(struct disk *disk, const struct backing *backing, struct byte_range range, void *to,
               struct completion done);

/* Writes a buffer of the pool to the scratch that was allocated for it. */
void disk_write(struct disk *disk, const struct backing *backing, const void *from,
                struct completion done);

void disk_copy(struct disk *disk, void *to, const void *from, int64_t bytes,
               struct completion done);

/* Calls the completions that are due, and returns whether there were any. */
bool disk_poll(struct disk *disk);

bool disk_busy(const struct disk *disk);

/* Whether more requests would only wait in line. */
bool disk_is_saturated(const struct disk *disk);

/* Waits for everything under way, and calls its completions. */
void disk_drain(struct disk *disk);

/* Sleeps until a completion is due, disk_rouse is called or the time is up. Both need no lock. */
void disk_wait(struct disk *disk, double seconds);
void disk_rouse(struct disk *disk);

#endif
