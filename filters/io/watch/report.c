/* The sections of the report, from the verdict down to the detail. */
#include "filters/io/watch/report.h"

#include "filters/io/watch/page.h"
#include "filters/io/watch/style.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_FILTER_ROWS = 40,
    MOST_RANK_ROWS = 64,
};

static const char *const cause_names[WATCH_CAUSES] = {
    [WATCH_FILTERS] = "in filters",
    [WATCH_SERIAL] = "idle beside busy workers",
    [WATCH_GPU] = "GPU kernels",
    [WATCH_GPU_COPIES] = "GPU copies",
    [WATCH_DISK] = "reading and writing files",
    [WATCH_SPILL] = "spilling",
    [WATCH_LINK] = "sending",
    [WATCH_RANKS] = "waiting for other ranks",
    [WATCH_ENGINE] = "handing out tasks",
    [WATCH_PLANNING] = "planning",
    [WATCH_DRIVER] = "code between graphs",
    [WATCH_STARTING] = "start-up",
};

static weir_size_text size_text(int64_t bytes)
{
    return weir_amount((double)bytes, "bytes");
}

static weir_size_text time_text(double seconds)
{
    return weir_amount(seconds, "seconds");
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

static void print_head(FILE *stream, const char *title, const watch_job *job)
{
    const weir_resources *resources = job->resources;
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n<title>",
          stream);
    watch_print_escaped(stream, title);
    fprintf(stream, "</title>\n<style>\n%s</style></head><body>\n<h1>", watch_style);
    watch_print_escaped(stream, title);
    fprintf(stream, "</h1>\n<p class=\"note\">Weir %s · %d rank%s on %d node%s · %d worker%s%s",
            WEIR_VERSION, resources->ranks, plural(resources->ranks), resources->nodes,
            plural(resources->nodes), resources->threads, plural(resources->threads),
            resources->ranks > 1 ? " each" : "");
    if (resources->gpu_name) {
        fputs(" · ", stream);
        watch_print_escaped(stream, resources->gpu_name);
    }
    fputs("</p>\n", stream);
}

/* Advice is Weir's own text. Its options must not break at their dashes. */
static void print_advice(FILE *stream, const char *advice)
{
    for (const char *option = strstr(advice, "--"); option; option = strstr(advice, "--")) {
        int length = (int)strcspn(option, " ,.");
        fprintf(stream, "%.*s<code>%.*s</code>", (int)(option - advice), advice, length, option);
        advice = option + length;
    }
    fputs(advice, stream);
}

static void print_verdict(FILE *stream, const watch_job *job)
{
    if (job->recording->failure) {
        fputs("<div class=\"verdict failed\"><h2>The run failed.</h2><p id=\"failure\">", stream);
        watch_print_escaped(stream, job->recording->failure);
        fputs("</p><p class=\"note\">What follows covers the time until then.</p></div>\n", stream);
    }
    watch_verdict verdict = watch_judge(job);
    fprintf(stream, "<div class=\"verdict\"><h2 id=\"bottleneck\" data-kind=\"%s\">", verdict.kind);
    watch_print_escaped(stream, verdict.sentence);
    fputs("</h2><p>", stream);
    print_advice(stream, verdict.advice);
    fputs("</p></div>\n", stream);
    free(verdict.sentence);
    free(verdict.advice);
}

/* Takes over the remark. */
static void print_figure(FILE *stream, const char *label, const char *value, char *remark)
{
    fprintf(stream, "<div><dt>%s</dt><dd>%s<small>%s</small></dd></div>\n", label, value, remark);
    free(remark);
}

static void print_gpu_figures(FILE *stream, const watch_job *job)
{
    const weir_stats *stats = &job->recording->stats;
    print_figure(stream, "GPU memory", size_text(stats->peak_gpu_bytes).text,
                 weir_format("of %s<br>%s copied", size_text(job->resources->gpu_memory).text,
                             size_text(stats->gpu_copy_bytes).text));
    if (stats->gpu_joules < 0) {
        print_figure(stream, "GPU energy", "unknown", weir_format("NVML has no counter"));
        return;
    }
    char *energy = weir_format("%.0f J", stats->gpu_joules);
    print_figure(stream, "GPU energy", energy, weir_format("%.3g Wh", stats->gpu_joules / 3600));
    free(energy);
}

static void print_figures(FILE *stream, const watch_job *job)
{
    const weir_stats *stats = &job->recording->stats;
    const weir_resources *resources = job->resources;
    double hours = job->recording->seconds * resources->ranks * resources->threads / 3600;
    int decimals = (int)weir_clamp(2 - (int64_t)floor(log10(hours)), 0, 7);
    char *core_hours = weir_format("%.*f", decimals, hours);
    fputs("<dl>\n", stream);
    print_figure(
        stream, "Time", time_text(job->recording->seconds).text,
        weir_format("%s tasks",
                    weir_amount((double)(stats->cpu_tasks + stats->gpu_tasks), NULL).text));
    print_figure(stream, "Core-hours", core_hours,
                 weir_format("%s of CPU time", time_text(stats->core_seconds).text));
    print_figure(stream, resources->ranks > 1 ? "Memory per rank" : "Memory",
                 size_text(stats->peak_budget_bytes).text,
                 weir_format("of %s<br>%s resident", size_text(resources->memory).text,
                             size_text(stats->peak_rss_bytes).text));
    print_figure(stream, "Disk", size_text(stats->disk_read_bytes + stats->disk_write_bytes).text,
                 weir_format("%s read<br>%s written<br>%s of it spilled",
                             size_text(stats->disk_read_bytes).text,
                             size_text(stats->disk_write_bytes).text,
                             size_text(stats->spill_bytes).text));
    if (resources->ranks > 1)
        print_figure(stream, "Link", size_text(stats->network_bytes).text,
                     weir_format("between ranks"));
    if (resources->gpu_name)
        print_gpu_figures(stream, job);
    fputs("</dl>\n", stream);
    free(core_hours);
}

static void print_bar(FILE *stream, const watch_rank *rank, double seconds)
{
    fputs("<div class=\"bar\">", stream);
    for (int cause = 0; cause < WATCH_CAUSES; cause++) {
        long share = lround(1000 * rank->seconds[cause] / seconds);
        if (share > 0)
            fprintf(stream, "<i class=\"c%d\" style=\"flex:%ld\" title=\"%s: %s\"></i>", cause,
                    share, cause_names[cause], time_text(rank->seconds[cause]).text);
    }
    fputs("</div>", stream);
}

static void print_ranks(FILE *stream, const watch_job *job)
{
    const watch_accounts *accounts = job->accounts;
    fputs("<div class=\"wide\"><table id=\"ranks\"><tr><th class=\"name\">rank<th><th>waiting"
          "<th class=\"minor\">calls<th class=\"minor\">memory\n",
          stream);
    int stride = (int)weir_divide_up(accounts->rank_count, MOST_RANK_ROWS);
    for (int r = 0; r < accounts->rank_count; r++) {
        const watch_rank *rank = &accounts->ranks[r];
        if (r % stride != 0 && r != accounts->slowest)
            continue;
        fprintf(stream, "<tr><td class=\"name\">%d <small class=\"minor\">", r);
        watch_print_escaped(stream, rank->host);
        fputs("</small><td style=\"width:55%\">", stream);
        print_bar(stream, rank, job->recording->seconds);
        fprintf(stream, "<td>%.0f%%<td class=\"minor\">%s<td class=\"minor\">%s\n",
                100 * watch_rank_waits(rank) / job->recording->seconds,
                weir_amount((double)rank->calls, NULL).text, size_text(rank->peak_bytes).text);
    }
    fputs("</table></div>\n", stream);
}

static void print_causes(FILE *stream, const watch_job *job)
{
    const watch_accounts *accounts = job->accounts;
    watch_rank mean = {0};
    for (int r = 0; r < accounts->rank_count; r++)
        for (int cause = 0; cause < WATCH_CAUSES; cause++)
            mean.seconds[cause] += accounts->ranks[r].seconds[cause] / accounts->rank_count;
    fputs("<h2>Where the time went</h2>\n<p class=\"note\">The workers' time: in filters, or idle "
          "while something else was under way.</p>\n",
          stream);
    print_bar(stream, &mean, job->recording->seconds);
    fputs("\n<div class=\"key\" id=\"causes\">", stream);
    for (int cause = 0; cause < WATCH_CAUSES; cause++) {
        double percent = 100 * mean.seconds[cause] / job->recording->seconds;
        if (percent > 0.5)
            fprintf(stream, "<span><i class=\"c%d\"></i>%s <b>%.0f%%</b></span>", cause,
                    cause_names[cause], percent);
    }
    fputs("</div>\n", stream);
    if (accounts->rank_count > 1)
        print_ranks(stream, job);
}

static double filter_seconds(const watch_filter *filter)
{
    return filter->cpu_seconds + filter->gpu_seconds;
}

static int longer_first(const void *one, const void *other)
{
    double a = filter_seconds(*(const watch_filter *const *)one);
    double b = filter_seconds(*(const watch_filter *const *)other);
    return (a < b) - (a > b);
}

static void print_swatch(FILE *stream, int place, const char *name)
{
    fprintf(stream, "<i class=\"f%d\"></i>", (int)weir_min(place, WATCH_COLOURS));
    watch_print_escaped(stream, name);
}

static void print_timeline(FILE *stream, const watch_accounts *accounts,
                           const watch_filter *const *order, const watch_timeline *timeline)
{
    fputs("<h2>Timeline</h2>\n<p class=\"note\">Height is the share of each moment that was busy. "
          "The driver's row is empty while a graph runs. A dashed line is the budget; memory that "
          "stays far below it is scaled to its peak.",
          stream);
    if (accounts->grain > 0)
        fprintf(stream,
                " Short events were merged into spans of up to %s, each in the colour of "
                "its main filter; the totals below are exact.",
                time_text(accounts->grain).text);
    fputs("</p>\n<div class=\"key\">", stream);
    int *colours = weir_allocate(accounts->filter_count, sizeof *colours);
    for (int place = 0; place < accounts->filter_count; place++) {
        colours[order[place] - accounts->filters] = (int)weir_min(place, WATCH_COLOURS);
        if (place > WATCH_COLOURS)
            continue;
        fputs("<span>", stream);
        print_swatch(stream, place, place < WATCH_COLOURS ? order[place]->name : "others");
        fputs("</span>", stream);
    }
    fputs("</div>\n", stream);
    watch_timeline_print(timeline, accounts, colours, stream);
    free(colours);
}

static void print_filters(FILE *stream, const watch_job *job, const watch_filter *const *order)
{
    int count = job->accounts->filter_count;
    bool has_gpu = job->resources->gpu_name;
    double total = 1e-12;
    for (int place = 0; place < count; place++)
        total += filter_seconds(order[place]);
    fprintf(
        stream,
        "<h2>Time in each filter</h2>\n<p class=\"note\">Summed over workers and ranks. Workers "
        "may share a task, in several calls.</p>\n<div class=\"wide\"><table id=\"filters\"><tr>"
        "<th class=\"name\">filter<th class=\"minor\"><th>share<th>%s<th>calls"
        "<th class=\"minor\">mean<th class=\"minor\">longest\n",
        has_gpu ? "on CPUs<th>on GPUs" : "time");
    for (int place = 0; place < weir_min(count, MOST_FILTER_ROWS); place++) {
        const watch_filter *filter = order[place];
        double seconds = filter_seconds(filter);
        long share = lround(1000 * seconds / total);
        fputs("<tr><td class=\"name\">", stream);
        print_swatch(stream, place, filter->name);
        fprintf(
            stream,
            "<td class=\"share minor\"><div class=\"bar\"><i class=\"f%d\" style=\"flex:%ld\"></i>"
            "<b style=\"flex:%ld\"></b></div><td>%.1f%%<td>%s",
            (int)weir_min(place, WATCH_COLOURS), share, 1000 - share, 100 * seconds / total,
            filter->cpu_seconds > 0 ? time_text(filter->cpu_seconds).text : "–");
        if (has_gpu)
            fprintf(stream, "<td>%s",
                    filter->gpu_seconds > 0 ? time_text(filter->gpu_seconds).text : "–");
        fprintf(stream, "<td>%s<td class=\"minor\">%s<td class=\"minor\">%s\n",
                weir_amount((double)filter->calls, NULL).text,
                time_text(seconds / (double)filter->calls).text, time_text(filter->longest).text);
    }
    fputs("</table></div>\n", stream);
    if (count > MOST_FILTER_ROWS)
        fprintf(stream, "<p class=\"note\">%d more took less.</p>\n", count - MOST_FILTER_ROWS);
}

void watch_report_print(FILE *stream, const char *title, const watch_job *job,
                        const watch_timeline *timeline)
{
    const watch_accounts *accounts = job->accounts;
    const watch_filter **order = weir_allocate(accounts->filter_count, sizeof *order);
    for (int filter = 0; filter < accounts->filter_count; filter++)
        order[filter] = &accounts->filters[filter];
    qsort(order, (size_t)accounts->filter_count, sizeof *order, longer_first);

    print_head(stream, title, job);
    print_verdict(stream, job);
    print_figures(stream, job);
    print_causes(stream, job);
    print_timeline(stream, accounts, order, timeline);
    if (accounts->filter_count > 0)
        print_filters(stream, job, order);
    fputs("</body></html>\n", stream);
    free(order);
}
