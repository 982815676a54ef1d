/* An open file that blocks are read from: a source, or scratch. */
#ifndef WEIR_DATASERVICE_FILE_H
#define WEIR_DATASERVICE_FILE_H

#include <weir/file.h>

struct weir_file {
    weir_session *session;
    int64_t references;
    char *path; /* for messages */
    int64_t size;
    int cached; /* a descriptor that goes through the page cache */
    int direct; /* one that does not, or -1 */
    weir_file_use use;
};

/* A second descriptor of an open file, for direct I/O; or -1. */
int open_direct(int descriptor);

/* Takes over `descriptor` and `path`. */
weir_file *file_adopt(weir_session *session, int descriptor, char *path, weir_file_use use);
weir_file *file_retain(weir_file *file);

/* Reads exactly `bytes`, by direct I/O if the file has it, at any alignment and on any thread. */
weir_status file_read_bulk(weir_file *file, int64_t offset, void *data, int64_t bytes);

/* Writes all of `bytes`. Returns 0, or the errno value. */
int write_fully(int descriptor, int64_t offset, const void *data, int64_t bytes);

#endif
