/* Shows progress on standard error, and starts the trace and the report. */
#include "apps/watch.h"

#include <weir/file.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    STYLE_AUTO,
    STYLE_BAR,
    STYLE_LINES,
};

enum {
    USUAL_COLUMNS = 80,
    BAR_CELLS = 20,
    TITLE_WORDS = 64,
};

static const double first_bar_seconds = 1;
static const double longest_pause = 300; /* between lines, which grow rarer as a job goes on */

/* A job in the background would draw over whatever its user is typing. */
static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

/* The text is cut to fit, as a line that wraps cannot be drawn over. */
static void print_bar(const weir_progress *progress)
{
    static bool is_drawn;
    if (progress->is_last && is_drawn)
        fputs("\r\033[K", stderr);
    if (progress->is_last || progress->seconds < first_bar_seconds || is_in_background())
        return;
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int columns = (window.ws_col > 0 ? window.ws_col : USUAL_COLUMNS) - 1;
    char *text = weir_progress_text(progress);
    char bar[BAR_CELLS + sizeof "[] "] = "";
    if (progress->total > 0 && columns >= USUAL_COLUMNS - 1) {
        int full = (int)(BAR_CELLS * progress->done / progress->total);
        for (int cell = 0; cell < BAR_CELLS; cell++)
            bar[1 + cell] = cell < full ? '#' : '.';
        bar[0] = '[';
        memcpy(bar + 1 + BAR_CELLS, "] ", sizeof "] ");
    }
    fprintf(stderr, "\r%s%.*s\033[K", bar, columns - (int)strlen(bar), text);
    is_drawn = true;
    free(text);
}

static void print_line(const weir_progress *progress, double shortest_pause)
{
    static double printed_at;
    double pause = fmin(fmax(printed_at / 4, shortest_pause), longest_pause);
    if (progress->is_last || progress->seconds < printed_at + pause)
        return;
    printed_at = progress->seconds;
    char *text = weir_progress_text(progress);
    long seconds = (long)progress->seconds;
    fprintf(stderr, "[%ld:%02ld:%02ld] %s\n", seconds / 3600, seconds / 60 % 60, seconds % 60,
            text);
    free(text);
}

static void print_wanted_line(const weir_progress *progress)
{
    print_line(progress, 1);
}

static void print_rare_line(const weir_progress *progress)
{
    print_line(progress, 10);
}

app_progress_printer *app_progress_choose(int style)
{
    const char *terminal = getenv("TERM");
    bool can_redraw = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    if (style == STYLE_AUTO)
        return can_redraw ? print_bar : print_rare_line;
    return style == STYLE_BAR ? print_bar : style == STYLE_LINES ? print_wanted_line : NULL;
}

/* A command may fail before it opens its files, and plugins are opened by the loader. The paths of
 * the trace and the report point into their own words. */
static weir_status declare_words(const app_common *common, char *const *words)
{
    weir_status status = WEIR_OK;
    for (; *words && !status; words++) {
        const char *equals = strchr(*words, '=');
        const char *value = equals ? equals + 1 : *words;
        if (*words == common->trace || value == common->trace || *words == common->report ||
            value == common->report)
            continue;
        status = weir_file_declare(*words);
        if (!status && equals)
            status = weir_file_declare(value);
    }
    return status;
}

static char *join_words(char *const *words)
{
    char *title = weir_format("weir");
    for (int w = 0; words[w] && w <= TITLE_WORDS; w++) {
        const char *quote = strchr(words[w], ' ') ? "'" : "";
        char *longer = w < TITLE_WORDS ? weir_format("%s %s%s%s", title, quote, words[w], quote)
                                       : weir_format("%s ...", title);
        free(title);
        title = longer;
    }
    return title;
}

weir_status app_watch_start(weir_session *session, const app_common *common, char *const *words,
                            weir_watch **watch)
{
    char *title = join_words(words);
    weir_status status = weir_watch_start(
        session, &(weir_watch_options){common->trace, common->report, title}, watch);
    free(title);
    return *watch ? weir_agree(session, declare_words(common, words)) : status;
}
