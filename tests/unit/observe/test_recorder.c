/* Records that outgrow their memory, and the launches that a GPU's fault is put down to. */
#include "dataservice/recorder.h"
#include "runtime/suspects.h"
#include "tests/unit/observe/suite.h"

#include <stdlib.h>

enum {
    EVENTS = 1000000,
    RECORD_BYTES = 1 << 20,
    LONG_EVENT = 123456,
};

START_TEST(merging_keeps_totals_order_and_long_events)
{
    static const char *const names[] = {"a", "b", "c"};
    struct recorder *recorder = recorder_create(1, RECORD_BYTES);
    double seconds[3] = {0};
    double now = 0;
    uint64_t seed = 1;
    for (int64_t e = 0; e < EVENTS; e++) {
        double length = e == LONG_EVENT ? 5 : 1e-6 * (double)random_between(&seed, 0, 50);
        recorder_add(recorder, WEIR_TRACK_WORKERS,
                     (struct event){names[e % 3], now, now + length, e});
        seconds[e % 3] += length;
        now += length + 1e-6 * (double)random_between(&seed, 0, 20);
    }
    weir_record record = recorder_take(recorder);
    const weir_track *track = &record.tracks[WEIR_TRACK_WORKERS];
    ck_assert_int_le(track->span_count * (int64_t)sizeof(weir_span), RECORD_BYTES);
    for (int name = 0; name < 3; name++)
        ck_assert_double_eq_tol(track->tallies[name].seconds, seconds[name], 1e-6);

    int64_t events = 0;
    int64_t long_ones = 0;
    double busy = 0;
    for (const weir_span *span = track->spans; span < track->spans + track->span_count; span++) {
        ck_assert(span == track->spans || span[-1].end <= span->start);
        ck_assert_int_eq(span->amount, events);
        long_ones += span->end - span->start > track->grain;
        ck_assert(span->end - span->start <= track->grain || span->amount == LONG_EVENT);
        events += span->count;
        busy += span->busy;
    }
    ck_assert_int_eq(events, EVENTS);
    ck_assert_int_eq(long_ones, 1);
    ck_assert_double_eq_tol(busy, seconds[0] + seconds[1] + seconds[2], 1e-6);
    record_clear(&record);
    recorder_destroy(recorder);
}
END_TEST

START_TEST(too_many_names_share_the_last)
{
    struct recorder *recorder = recorder_create(1, RECORD_BYTES);
    for (int e = 0; e < 1000; e++) {
        char *name = weir_format("%d%0100d", e, 0);
        recorder_add(recorder, WEIR_TRACK_WORKERS, (struct event){name, e, e + 1});
        free(name);
    }
    weir_record record = recorder_take(recorder);
    const weir_track *track = &record.tracks[WEIR_TRACK_WORKERS];
    int64_t events = 0;
    for (int64_t tally = 0; tally < track->tally_count; tally++)
        events += track->tallies[tally].count;
    ck_assert_int_eq(events, 1000);
    ck_assert_str_eq(track->tallies[track->tally_count - 1].name, "others");
    record_clear(&record);
    recorder_destroy(recorder);
}
END_TEST

static void assert_suspects(const struct suspects *suspects, const char *expected)
{
    char *text = suspects_describe(suspects);
    ck_assert_pstr_eq(text, expected);
    free(text);
}

START_TEST(only_launches_since_the_last_good_wait_are_suspects)
{
    static struct suspects suspects;
    assert_suspects(&suspects, NULL);
    for (int block = 0; block < MOST_SUSPECTS; block++) {
        suspects_add(&suspects, "blur", block);
        suspects_add(&suspects, "sum", block);
    }
    assert_suspects(&suspects, "filter 'blur', blocks 1024 to 2047, or 'sum', blocks 1024 to 2047");
    suspects_clear(&suspects, suspects.launched - 3);
    suspects_clear(&suspects, 0);
    assert_suspects(&suspects, "filter 'sum', blocks 2046 to 2047, or 'blur', block 2047");
}
END_TEST

TCase *recorder_tests(void)
{
    TCase *tests = tcase_create("recorder");
    tcase_add_test(tests, merging_keeps_totals_order_and_long_events);
    tcase_add_test(tests, too_many_names_share_the_last);
    tcase_add_test(tests, only_launches_since_the_last_good_wait_are_suspects);
    return tests;
}
