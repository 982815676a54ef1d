/* Space for spilled blocks. The files have no names, so they are gone however the process ends. */
#ifndef WEIR_DATASERVICE_SCRATCH_H
#define WEIR_DATASERVICE_SCRATCH_H

#include "dataservice/block.h"

struct scratch;

struct scratch *scratch_create(weir_session *session);
void scratch_destroy(struct scratch *scratch);

/* Finds room for a block's buffer, and makes it the backing. */
weir_status scratch_allocate(struct scratch *scratch, int64_t bytes, struct backing *backing);
void scratch_release(struct scratch *scratch, weir_extent extent);

/* Gives the file system back the space after the last extent. */
void scratch_trim(struct scratch *scratch);

#endif
