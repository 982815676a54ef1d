/* Made-up runs, each with a plain bottleneck. A beat of ten moments repeats: a few times, or so
 * often that the spans are merged. */
#include "dataservice/recorder.h"
#include "filters/io/watch/verdict.h"
#include "tests/unit/observe/suite.h"

#include <stdlib.h>
#include <string.h>

enum {
    BEAT = 10,
    WORKERS = 2,
    MOST_LINES = 8,
    FIRST = WEIR_TRACK_WORKERS,
    SECOND,
};

/* On a worker or the GPU, a letter is a filter's name. */
struct line {
    int rank, track;
    const char *beat;
};

static const struct scene {
    const char *kind, *named;
    struct line lines[MOST_LINES];
    double starting, between_graphs, starved; /* in lengths of the graph */
} scenes[] = {
    {"filter",
     "'b'",
     {{0, FIRST, "abbbbbbbbb"}, {0, SECOND, "bbbbbbbbba"}, {0, WEIR_TRACK_READ, "xxxxxxxxx "}}},
    {"filter", "led by 'c'", {{0, FIRST, "aaabbbcccc"}, {0, SECOND, "aaabbbcccc"}}},
    {"serial", "'b'", {{0, FIRST, "abbbb     "}, {0, SECOND, "a    bbbbb"}}},
    {"disk", "disk", {{0, FIRST, "a         "}, {0, WEIR_TRACK_READ, "xxxxxxxxxx"}}},
    {"disk",
     "100%",
     {{0, FIRST, "aaaaaaa   "}, {0, SECOND, "aaaaaa    "}, {0, WEIR_TRACK_READ, "xxxxxxxxxx"}}},
    {"spill",
     "scratch",
     {{0, FIRST, "a         "},
      {0, WEIR_TRACK_READ, "xxx       "},
      {0, WEIR_TRACK_SPILL, "   xxxxxxx"}}},
    {"gpu", "'k'", {{0, WEIR_TRACK_GPU, "jkkkkkkk  "}, {0, WEIR_TRACK_GPU_COPY, "        xx"}}},
    {"gpu-copies",
     "GPU",
     {{0, WEIR_TRACK_GPU, "k         "}, {0, WEIR_TRACK_GPU_COPY, " xxxxxxxx "}}},
    {"link",
     "link",
     {{0, WEIR_TRACK_SEND, "xxxxxxxxx "},
      {1, FIRST, "a         "},
      {1, WEIR_TRACK_WAIT, "xxxxxxxxxx"}}},
    {"cores",
     "cores",
     {{0, WEIR_TRACK_SEND, "xxxxxxxxx "}, {1, WEIR_TRACK_WAIT, "xxxxxxxxxx"}},
     .starved = 0.7},
    {"waiting",
     "waiting",
     {{0, FIRST, "aaa       "},
      {0, WEIR_TRACK_WAIT, "   xxxxxxx"},
      {1, FIRST, "     aaa  "},
      {1, WEIR_TRACK_WAIT, "xxxxx   xx"}}},
    {"uneven",
     "rank 0 had nothing",
     {{1, FIRST, "aaaaaaaaaa"}, {1, SECOND, "aaaaaaaaaa"}, {0, WEIR_TRACK_WAIT, "xxxxxxxxxx"}}},
    /* The sender's link looks busy only because the receiver is. */
    {"uneven",
     "is rank 1",
     {{1, FIRST, "aaaaaaaaaa"}, {1, SECOND, "aaaaaaaaaa"}, {0, WEIR_TRACK_SEND, "xxxxxxxxxx"}}},
    {"slow-rank",
     "is rank 1",
     {{0, FIRST, "aa        "},
      {0, SECOND, "aa        "},
      {0, WEIR_TRACK_WAIT, "  xxxxxxxx"},
      {1, FIRST, "aaaaaaaaaa"},
      {1, SECOND, "aaaaaaaaaa"}}},
    {"overhead", "tasks", {{0, FIRST, "a         "}, {0, SECOND, "     a    "}}},
    {"driver", "75%", {{0, FIRST, "aaaaaaaaaa"}}, .between_graphs = 3},
    {"start-up", "80%", {{0, FIRST, "aaaaaaaaaa"}}, .starting = 4},
};

static void draw(struct recorder *recorder, struct line line, double start, int beats)
{
    double moment = 1.0 / beats / BEAT;
    for (int beat = 0; beat < beats; beat++) {
        for (int from = 0, to = 0; from < BEAT; from = to) {
            char name[] = {line.beat[from], 0};
            to = from + (int)strspn(line.beat + from, name);
            if (name[0] != ' ')
                recorder_add(recorder, line.track,
                             (struct event){name, start + (beat * BEAT + from) * moment,
                                            start + (beat * BEAT + to) * moment});
        }
    }
}

static void add_rank(watch_accounts *accounts, const struct scene *scene, int beats, double seconds)
{
    struct recorder *recorder = recorder_create(WORKERS, 1 << 18);
    recorder_add(recorder, WEIR_TRACK_DRIVER,
                 (struct event){WEIR_SPAN_STARTING, 0, scene->starting});
    recorder_add(recorder, WEIR_TRACK_DRIVER,
                 (struct event){WEIR_SPAN_RUNNING, seconds - 1, seconds});
    for (const struct line *line = scene->lines; line->beat; line++)
        if (line->rank == accounts->rank_count)
            draw(recorder, *line, seconds - 1, beats);
    weir_record record = recorder_take(recorder);
    record.rank = accounts->rank_count;
    record.starved_seconds = scene->starved * WORKERS;
    watch_accounts_add(accounts, &record, seconds);
    record_clear(&record);
    recorder_destroy(recorder);

    double sum = 0;
    for (int cause = 0; cause < WATCH_CAUSES; cause++)
        sum += accounts->ranks[accounts->rank_count - 1].seconds[cause];
    ck_assert_double_eq_tol(sum, seconds, 1e-9);
}

START_TEST(the_bottleneck_is_named)
{
    const struct scene *scene = &scenes[_i / 2];
    weir_resources resources = {.ranks = 1, .threads = WORKERS};
    for (const struct line *line = scene->lines; line->beat; line++)
        resources.ranks = (int)weir_max(resources.ranks, line->rank + 1);
    weir_recording recording = {1 + scene->starting + scene->between_graphs,
                                {.network_bytes = WEIR_GIB}};
    watch_accounts accounts = {0};
    while (accounts.rank_count < resources.ranks)
        add_rank(&accounts, scene, _i % 2 ? 20000 : 20, recording.seconds);
    ck_assert_int_eq(accounts.grain > 0, _i % 2);

    watch_verdict verdict = watch_judge(&(watch_job){&resources, &recording, &accounts});
    ck_assert_msg(strcmp(verdict.kind, scene->kind) == 0 && strstr(verdict.sentence, scene->named),
                  "not %s: %s", scene->kind, verdict.sentence);
    free(verdict.sentence);
    free(verdict.advice);
    watch_accounts_clear(&accounts);
}
END_TEST

TCase *verdict_tests(void)
{
    TCase *tests = tcase_create("verdict");
    tcase_add_loop_test(tests, the_bottleneck_is_named, 0, 2 * (sizeof scenes / sizeof *scenes));
    return tests;
}
