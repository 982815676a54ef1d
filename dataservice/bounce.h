/* The buffers through which direct reads reach memory that is not aligned as the file is. They are
 * the disk's half of the reserve, in huge pages where the system has them. Any thread may call. */
#ifndef WEIR_DATASERVICE_BOUNCE_H
#define WEIR_DATASERVICE_BOUNCE_H

#include <stdint.h>

struct bounces {
    char *memory;
    int64_t bytes; /* of each */
    _Atomic unsigned taken;
};

/* Returns 0 or an errno value. The memory costs nothing until it is used. */
int bounces_create(struct bounces *bounces, int64_t total_bytes);
void bounces_destroy(struct bounces *bounces);

/* Waits if all are in use. */
char *bounce_take(struct bounces *bounces);
void bounce_give(struct bounces *bounces, const char *buffer);

#endif
