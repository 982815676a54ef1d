/* How Weir reports failure: a status, and a message kept for the thread that got it. */
#ifndef WEIR_ERROR_H
#define WEIR_ERROR_H

#ifdef __cplusplus
extern "C" {
#endif

typedef enum weir_status {
    WEIR_OK = 0,
    WEIR_FAILED = 1,    /* something broke while running: a full disk, a lost device */
    WEIR_BAD_INPUT = 2, /* the caller can fix it: an option, a file, a graph, the budget */
} weir_status;

enum {
    WEIR_MESSAGE_BYTES = 1024
};

/* Sets this thread's message. The arguments may include the current message. */
void weir_error_set(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Sets this thread's message and yields `status`: `return weir_fail(WEIR_BAD_INPUT, "...")`. */
#define weir_fail(status, ...) (weir_error_set(__VA_ARGS__), (status))

/* The message of this thread's latest failure; valid until its next one. */
const char *weir_error_message(void);

#ifdef __cplusplus
}
#endif

#endif
