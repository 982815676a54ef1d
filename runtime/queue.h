/* An intrusive first-in, first-out queue. A zeroed one is empty. Put the link first in its item. */
#ifndef WEIR_RUNTIME_QUEUE_H
#define WEIR_RUNTIME_QUEUE_H

#include <stddef.h>

struct link {
    struct link *next;
};

struct queue {
    struct link *head, *tail;
};

static inline void queue_push(struct queue *queue, struct link *link)
{
    link->next = NULL;
    if (queue->head)
        queue->tail->next = link;
    else
        queue->head = link;
    queue->tail = link;
}

/* The first item, or NULL. */
static inline void *queue_pop(struct queue *queue)
{
    struct link *link = queue->head;
    if (link)
        queue->head = link->next;
    return link;
}

#endif
