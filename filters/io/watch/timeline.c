/* Each row is a stack of layers, drawn as SVG that stretches to the window. Geometry is in whole
 * numbers, which no locale can spoil. */
#include "filters/io/watch/timeline.h"

#include "filters/io/watch/page.h"
#include "filters/io/watch/tracks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_RANKS = 4,
    MOST_WORKER_ROWS = 32,
    ALL_COLUMNS = 16000, /* of all rows together */
    LEAST_COLUMNS = 100,
    MOST_COLUMNS = 800,
    MOST_LAYERS = 64,
    HEIGHT = 20,
    LEVEL_HEIGHT = 50,
    NARROWEST_PHASE = 5, /* thousandths of the run */
};

static const double flattest_level = 0.2; /* of the budget: a lower peak fills its row instead */

enum driver_layer {
    LAYER_STARTING,
    LAYER_PLANNING,
    LAYER_RUNNING,
};

/* A layer has the share of each column that was busy, or the level's share of the budget. In a row
 * of filters, each has the layer of its place in the accounts. */
struct row {
    int track;
    int tracks; /* several workers may share a row */
    double busy;
    float *layers[MOST_LAYERS];
};

struct chart {
    int rank;
    struct row *rows;
    int row_count;
};

struct phase {
    char name[sizeof((weir_tally *)0)->name];
    int start, end; /* thousandths */
};

struct watch_timeline {
    const weir_resources *resources;
    double seconds;
    int columns;
    struct chart charts[FIRST_RANKS + 1];
    struct phase *phases;
    int phase_count;
};

watch_timeline *watch_timeline_create(const weir_resources *resources, double seconds)
{
    int64_t rows = weir_min(resources->ranks, FIRST_RANKS + 1) *
                   (weir_min(resources->threads, MOST_WORKER_ROWS) + 2);
    watch_timeline timeline = {resources, seconds,
                               (int)weir_clamp(ALL_COLUMNS / rows, LEAST_COLUMNS, MOST_COLUMNS)};
    return weir_duplicate(&timeline, 1, sizeof timeline);
}

static void clear_chart(struct chart *chart)
{
    for (int row = 0; row < chart->row_count; row++)
        for (int layer = 0; layer < MOST_LAYERS; layer++)
            free(chart->rows[row].layers[layer]);
    free(chart->rows);
    *chart = (struct chart){0};
}

void watch_timeline_destroy(watch_timeline *timeline)
{
    if (!timeline)
        return;
    for (int chart = 0; chart <= FIRST_RANKS; chart++)
        clear_chart(&timeline->charts[chart]);
    free(timeline->phases);
    free(timeline);
}

static int layer_of(watch_accounts *accounts, int track, const char *name)
{
    if (weir_track_has_filters(track))
        return (int)weir_min(watch_accounts_filter(accounts, name), MOST_LAYERS - 1);
    if (track != WEIR_TRACK_DRIVER)
        return 0;
    return strcmp(name, WEIR_SPAN_RUNNING) == 0    ? LAYER_RUNNING
           : strcmp(name, WEIR_SPAN_PLANNING) == 0 ? LAYER_PLANNING
                                                   : LAYER_STARTING;
}

static void add_span(const watch_timeline *timeline, struct row *row, int layer,
                     const weir_span *span)
{
    if (!row->layers[layer])
        row->layers[layer] = weir_allocate(timeline->columns, sizeof(float));
    float *cells = row->layers[layer];
    double start = span->start / timeline->seconds * timeline->columns;
    double end = span->end / timeline->seconds * timeline->columns;
    bool is_level = weir_track_is_level(row->track);
    double height = is_level ? (double)span->amount /
                                   (double)watch_track_budget(timeline->resources, row->track)
                             : watch_span_density(span) / row->tracks;
    for (int column = (int)start; column <= (int)end && column < timeline->columns; column++) {
        double overlap = fmin(end, column + 1) - fmax(start, column);
        cells[column] =
            (float)(is_level ? fmax(cells[column], height) : cells[column] + height * overlap);
    }
    row->busy =
        is_level ? fmax(row->busy, height) : row->busy + height * (end - start) / timeline->columns;
}

static void add_row(const watch_timeline *timeline, struct chart *chart, watch_accounts *accounts,
                    const weir_record *record, struct row settings)
{
    struct row *row = WEIR_APPEND(chart->rows, chart->row_count);
    *row = settings;
    for (int number = row->track; number < row->track + row->tracks; number++) {
        const weir_track *track = &record->tracks[number];
        int *layers = weir_allocate(track->tally_count, sizeof *layers);
        for (int64_t tally = 0; tally < track->tally_count; tally++)
            layers[tally] = layer_of(accounts, number, track->tallies[tally].name);
        for (int64_t span = 0; span < track->span_count; span++)
            add_span(timeline, row, layers[track->spans[span].tally], &track->spans[span]);
        free(layers);
    }
}

static void add_phases(watch_timeline *timeline, const weir_track *track)
{
    for (int64_t s = 0; s < track->span_count; s++) {
        struct phase phase = {.start =
                                  (int)lround(1000 * track->spans[s].start / timeline->seconds),
                              .end = (int)lround(1000 * track->spans[s].end / timeline->seconds)};
        memcpy(phase.name, track->tallies[track->spans[s].tally].name, sizeof phase.name);
        if (phase.end - phase.start >= NARROWEST_PHASE)
            *WEIR_APPEND(timeline->phases, timeline->phase_count) = phase;
    }
}

void watch_timeline_add(watch_timeline *timeline, watch_accounts *accounts,
                        const weir_record *record)
{
    if (record->rank == 0)
        add_phases(timeline, &record->tracks[WEIR_TRACK_PHASE]);
    if (record->rank > FIRST_RANKS && record->rank != accounts->slowest)
        return;
    struct chart *chart = &timeline->charts[weir_min(record->rank, FIRST_RANKS)];
    clear_chart(chart);
    chart->rank = record->rank;
    int together = (int)weir_divide_up(timeline->resources->threads, MOST_WORKER_ROWS);
    int idle_from = record->track_count; /* the workers that never ran share one row */
    while (idle_from > WEIR_TRACK_WORKERS && record->tracks[idle_from - 1].span_count == 0)
        idle_from--;
    for (int track = WEIR_TRACK_WORKERS, count = 0; track < record->track_count; track += count) {
        count = track < idle_from ? (int)weir_min(together, idle_from - track)
                                  : record->track_count - track;
        add_row(timeline, chart, accounts, record, (struct row){track, count});
    }
    for (int track = WEIR_TRACK_DRIVER; track < WEIR_TRACK_WORKERS; track++) {
        bool has_budget = watch_track_budget(timeline->resources, track) > 0;
        if (record->tracks[track].span_count > 0 && (has_budget || !weir_track_is_level(track)))
            add_row(timeline, chart, accounts, record, (struct row){track, 1});
    }
}

/* The outline of a stack, in steps. Anything at all shows as at least one step. */
static void print_outline(FILE *stream, const float *stack, int columns, int height)
{
    fprintf(stream, " d=\"M0 %d", height);
    int last = 0;
    for (int column = 0; column <= columns; column++) {
        double share = column < columns ? fmin(stack[column], 1) : 0;
        int level = (int)weir_max(lround(share * height), share > 1e-3);
        if (level != last)
            fprintf(stream, "H%dV%d", column, height - level);
        last = level;
    }
    fputs("\"/>", stream);
}

static void add_layer(float *stack, const float *layer, int columns, float weight)
{
    for (int column = 0; layer && column < columns; column++)
        stack[column] += weight * layer[column];
}

/* From the top down, each outline painting over the lower part of the one before. */
static void print_filters(FILE *stream, const struct row *row, const int *colours, float *stack,
                          int columns)
{
    for (int layer = 0; layer < MOST_LAYERS; layer++)
        add_layer(stack, row->layers[layer], columns, 1);
    for (int colour = WATCH_COLOURS; colour >= 0; colour--) {
        bool printed = false;
        for (int layer = 0; layer < MOST_LAYERS; layer++) {
            if (!row->layers[layer] ||
                (layer == MOST_LAYERS - 1 ? WATCH_COLOURS : colours[layer]) != colour)
                continue;
            if (!printed) {
                fprintf(stream, "<path class=\"f%d\"", colour);
                print_outline(stream, stack, columns, HEIGHT);
            }
            printed = true;
            add_layer(stack, row->layers[layer], columns, -1);
        }
    }
}

/* All that is not a running graph: the driver's own code, planning and start-up. */
static void print_driver(FILE *stream, const struct row *row, float *stack, int columns)
{
    static const watch_cause causes[] = {WATCH_DRIVER, WATCH_PLANNING, WATCH_STARTING};
    for (int column = 0; column < columns; column++)
        stack[column] = 1;
    add_layer(stack, row->layers[LAYER_RUNNING], columns, -1);
    for (int part = 0; part < 3; part++) {
        if (part > 0)
            memset(stack, 0, (size_t)columns * sizeof *stack);
        add_layer(stack, part == 1 ? row->layers[LAYER_PLANNING] : NULL, columns, 1);
        add_layer(stack, part > 0 ? row->layers[LAYER_STARTING] : NULL, columns, 1);
        fprintf(stream, "<path class=\"c%d\"", causes[part]);
        print_outline(stream, stack, columns, HEIGHT);
    }
}

static bool is_magnified(const struct row *row)
{
    return weir_track_is_level(row->track) && row->busy > 0 && row->busy < flattest_level;
}

static void print_label(const watch_timeline *timeline, const struct row *row, FILE *stream)
{
    int worker = row->track - WEIR_TRACK_WORKERS;
    double budget = (double)watch_track_budget(timeline->resources, row->track);
    fprintf(stream, "<span>%s", watch_track_name(row->track));
    if (row->tracks > 1)
        fprintf(stream, "s %d–%d", worker, worker + row->tracks - 1);
    else if (worker >= 0)
        fprintf(stream, " %d", worker);
    else if (weir_track_is_level(row->track))
        fprintf(stream, "<br>%s<br>of %s", weir_amount(round(row->busy * budget), "bytes").text,
                weir_amount(budget, "bytes").text);
    fputs("</span>", stream);
}

static void print_row(const watch_timeline *timeline, const struct row *row, const int *colours,
                      FILE *stream)
{
    static const watch_cause causes[WEIR_TRACK_WORKERS] = {
        [WEIR_TRACK_READ] = WATCH_DISK,   [WEIR_TRACK_WRITE] = WATCH_DISK,
        [WEIR_TRACK_SPILL] = WATCH_SPILL, [WEIR_TRACK_SEND] = WATCH_LINK,
        [WEIR_TRACK_WAIT] = WATCH_RANKS,  [WEIR_TRACK_GPU_COPY] = WATCH_GPU_COPIES,
    };
    int columns = timeline->columns;
    bool is_level = weir_track_is_level(row->track);
    int height = is_level ? LEVEL_HEIGHT : HEIGHT;
    float *stack = weir_allocate(columns, sizeof *stack);
    print_label(timeline, row, stream);
    fprintf(stream, "<svg%s viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\">",
            !is_level           ? ""
            : is_magnified(row) ? " class=\"level\""
                                : " class=\"level budget\"",
            columns, height);
    if (weir_track_has_filters(row->track)) {
        print_filters(stream, row, colours, stack, columns);
    } else if (row->track == WEIR_TRACK_DRIVER) {
        print_driver(stream, row, stack, columns);
    } else {
        fprintf(stream, is_level ? "<path" : "<path class=\"c%d\"", causes[row->track]);
        add_layer(stack, row->layers[0], columns, is_magnified(row) ? (float)(1 / row->busy) : 1);
        print_outline(stream, stack, columns, height);
    }
    if (row->track == WEIR_TRACK_DRIVER)
        fputs("</svg><span></span>\n", stream);
    else
        fprintf(stream, "</svg><span>%.0f%%</span>\n", 100 * row->busy);
    free(stack);
}

static void print_axis(const watch_timeline *timeline, FILE *stream)
{
    static const double clock_steps[] = {15, 30, 60, 120, 300, 600, 1200, 1800, 3600};
    double least = timeline->seconds / 6;
    double unit = least > 3600 ? 3600 : 1;
    double decade = unit * pow(10, floor(log10(least / unit)));
    double step = decade * (least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10);
    for (size_t s = sizeof clock_steps / sizeof *clock_steps; s-- > 0 && least > 10;)
        step = clock_steps[s] >= least ? clock_steps[s] : step;

    fputs("<span></span><div class=\"axis\">", stream);
    for (int tick = 0; tick * step < 0.95 * timeline->seconds; tick++) {
        fprintf(stream, "<i style=\"--from:%ld\">", lround(1000 * tick * step / timeline->seconds));
        if (step >= 60)
            fprintf(stream, "%g %s</i>", tick * step / (step >= 3600 ? 3600 : 60),
                    step >= 3600 ? "h" : "min");
        else if (step >= 1)
            fprintf(stream, "%g s</i>", tick * step);
        else
            fprintf(stream, "%s</i>", weir_amount(tick * step, "seconds").text);
    }
    fputs("</div><span></span>\n", stream);
}

static void print_phases(const watch_timeline *timeline, FILE *stream)
{
    if (timeline->phase_count == 0)
        return;
    fputs("<span>phase</span><div class=\"phases\">", stream);
    for (int p = 0; p < timeline->phase_count; p++) {
        const struct phase *phase = &timeline->phases[p];
        fprintf(stream, "<i style=\"--from:%d;--to:%d\" title=\"", phase->start, phase->end);
        watch_print_escaped(stream, phase->name);
        fputs("\">", stream);
        watch_print_escaped(stream, phase->name);
        fputs("</i>", stream);
    }
    fputs("</div><span></span>\n", stream);
}

void watch_timeline_print(const watch_timeline *timeline, const watch_accounts *accounts,
                          const int *colours, FILE *stream)
{
    for (int c = 0; c <= FIRST_RANKS && timeline->charts[c].rows; c++) {
        const struct chart *chart = &timeline->charts[c];
        if (accounts->rank_count > 1) {
            fprintf(stream, "<h3>Rank %d <small>", chart->rank);
            watch_print_escaped(stream, accounts->ranks[chart->rank].host);
            fputs("</small></h3>\n", stream);
        }
        fprintf(stream, "<div class=\"timeline%s\">\n",
                timeline->resources->threads > 8 ? " dense" : "");
        if (c == 0)
            print_phases(timeline, stream);
        for (int row = 0; row < chart->row_count; row++)
            print_row(timeline, &chart->rows[row], colours, stream);
        print_axis(timeline, stream);
        fputs("</div>\n", stream);
    }
    if (accounts->rank_count > FIRST_RANKS + 1)
        fprintf(stream,
                "<p class=\"note\">%d of %d ranks are drawn, with the one that set the pace. "
                "A trace has them all.</p>\n",
                FIRST_RANKS + 1, accounts->rank_count);
}
