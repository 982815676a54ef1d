/* Keeps a rank's record in a fixed amount of memory. The calls that add to it take NULL, which is
 * what the data service holds while nothing is recorded. Times are those of weir_now. */
#ifndef WEIR_DATASERVICE_RECORDER_H
#define WEIR_DATASERVICE_RECORDER_H

#include <weir/record.h>

struct recorder;

/* On the driver's thread. Spans will take at most about `bytes`. */
struct recorder *recorder_create(int workers, int64_t bytes);
void recorder_destroy(struct recorder *recorder);

/* Ends what is open and hands over the tracks. No other thread may be recording. */
weir_record recorder_take(struct recorder *recorder);
void record_clear(weir_record *record);

struct event {
    const char *name;
    double start, end;
    int64_t amount;
    double file_seconds;
};

/* Adds to a track that one thread at a time writes, in order. */
void recorder_add(struct recorder *recorder, int track, struct event event);

/* Ends a track's present state, and begins another unless `name` is NULL. One thread at a time. */
void recorder_switch(struct recorder *recorder, int track, const char *name);

/* Sets a track of levels. One thread at a time, and the recorder may not be NULL. */
void recorder_level(struct recorder *recorder, int track, int64_t level);

/* Brackets a transfer, on any thread. Transfers overlap, so the track shows when there was any. */
void recorder_begin(struct recorder *recorder, int track);
void recorder_end(struct recorder *recorder, int track, const char *name, int64_t bytes);

/* The same for a call on a file that blocks this thread. Of nested pairs, the outer one counts. */
void recorder_begin_file(struct recorder *recorder, int track);
void recorder_end_file(struct recorder *recorder, int track, const char *name, int64_t bytes);

/* The seconds that this thread has spent in such calls after `since`, and since it last asked. */
double recorder_take_file_seconds(double since);

#endif
