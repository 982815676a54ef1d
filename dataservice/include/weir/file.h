/* Files that all ranks see under one path: inputs, and outputs that appear whole or not at all. */
#ifndef WEIR_FILE_H
#define WEIR_FILE_H

#include <weir/error.h>
#include <weir/session.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_file weir_file;

typedef enum weir_file_use {
    WEIR_READ_ONCE,  /* through the page cache */
    WEIR_READ_OFTEN, /* by direct I/O, where the file system has it */
    WEIR_READ_LARGE, /* the same, but for the parts that the page cache already holds */
} weir_file_use;

/* Collective. Opens a regular file. Arrays made from it keep it open after the release. */
weir_status weir_file_open(weir_session *session, const char *path, weir_file_use use,
                           weir_file **file);
void weir_file_release(weir_file *file); /* takes NULL */

const char *weir_file_path(const weir_file *file);
int64_t weir_file_size(const weir_file *file);

/* Reads exactly `bytes`, on any thread. For headers; bulk data comes through arrays. */
weir_status weir_file_read(weir_file *file, int64_t offset, void *data, int64_t bytes);

typedef struct weir_output weir_output;

/* Collective. Starts a file under a temporary name beside `path`. Create it before long work, so
 * that a bad path is refused at once. */
weir_status weir_output_create(weir_session *session, const char *path, weir_output **made);

/* Collective. Refuses an output whose path another unfinished one has claimed, so that neither
 * replaces the other. Two may share a path if they name different parts; NULL is the whole file. */
weir_status weir_output_claim(weir_output *output, const char *part);

/* Sets apart an output that is about the job, so that it may replace no file of the job. `role`,
 * such as "the report", is borrowed for messages. */
void weir_output_set_apart(weir_output *output, const char *role);

/* Declares a file that the job reads or writes; opening a file or creating an output does so too.
 * If an output that is set apart would replace it, by whatever links, this fails on rank 0, and no
 * such output can be committed any more. Call it on the driver's thread. */
weir_status weir_file_declare(const char *path);

/* Collective. Takes the disk space for a file of `bytes`, so that a full disk fails at once;
 * `bytes` may be WEIR_UNKNOWN. A large file is from then on written in the background, so writes
 * must not overlap, and one that fails may be reported by a later one, or by the commit. */
weir_status weir_output_reserve(weir_output *output, int64_t bytes);

/* Writes at a position, on any rank and thread. */
weir_status weir_output_write(weir_output *output, int64_t offset, const void *data, int64_t bytes);

/* Collective. Syncs the file and gives it its name, replacing any file there. */
weir_status weir_output_commit(weir_output *output);

/* Closes the file, and removes it unless it was committed. Takes NULL. */
void weir_output_destroy(weir_output *output);

/* Removes every uncommitted output of this process. Safe in the handler of a fatal signal. */
void weir_output_abandon_all(void);

#ifdef __cplusplus
}
#endif

#endif
