/* Progress and its figures in words. */
#include <weir/progress.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* About three digits. */
static int decimals(double value)
{
    return value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
}

static weir_size_text duration(double seconds)
{
    weir_size_text out;
    double minutes = round(seconds / 60);
    if (seconds >= 3570)
        snprintf(out.text, sizeof out.text, "%.0f h %.0f min", floor(minutes / 60),
                 fmod(minutes, 60));
    else if (seconds >= 99.5)
        snprintf(out.text, sizeof out.text, "%.0f min %.0f s", floor(round(seconds) / 60),
                 fmod(round(seconds), 60));
    else if (seconds >= 0.9995 || seconds == 0)
        snprintf(out.text, sizeof out.text, "%.3g s", seconds);
    else if (seconds >= 0.9995e-3)
        snprintf(out.text, sizeof out.text, "%.3g ms", 1e3 * seconds);
    else if (seconds >= 0.9995e-6)
        snprintf(out.text, sizeof out.text, "%.3g µs", 1e6 * seconds);
    else
        snprintf(out.text, sizeof out.text, "%.0f ns", 1e9 * seconds);
    return out;
}

weir_size_text weir_amount(double amount, const char *unit)
{
    static const char *const suffixes[2][6] = {{"", "k", "M", "G", "T", "P"},
                                               {" B", " KiB", " MiB", " GiB", " TiB", " PiB"}};
    if (unit && strcmp(unit, "seconds") == 0)
        return duration(amount);
    bool is_size = unit && strcmp(unit, "bytes") == 0;
    int power = 0;
    for (; power < 5 && amount >= (is_size || power > 0 ? 999.5 : 9999.5); power++)
        amount /= is_size ? 1024 : 1000;
    weir_size_text out;
    snprintf(out.text, sizeof out.text, "%.*f%s", amount == floor(amount) ? 0 : decimals(amount),
             amount, suffixes[is_size][power]);
    return out;
}

/* A guess has two digits at best. */
static double round_guess(double seconds)
{
    double step = seconds < 30 ? 1 : seconds < 100 ? 5 : seconds < 600 ? 10 : 60;
    return ceil(seconds / step) * step;
}

static char *counts_text(const weir_progress *progress)
{
    const char *unit = progress->unit;
    bool is_named = unit && strcmp(unit, "bytes") != 0 && strcmp(unit, "seconds") != 0;
    const char *space = is_named ? " " : "";
    const char *word = is_named ? unit : "";
    weir_size_text done = weir_amount(progress->done, unit);
    if (progress->total > 0) {
        double percent = floor(100 * progress->done / progress->total);
        if (!unit)
            return weir_format(": %.0f%%", percent);
        return weir_format(": %.0f%%, %s of %s%s%s", percent, done.text,
                           weir_amount(progress->total, unit).text, space, word);
    }
    if (progress->done == 0)
        return weir_format("%s", "");
    return weir_format(": %s%s%s, %s/s", done.text, space, word,
                       weir_amount(progress->rate, unit).text);
}

char *weir_progress_text(const weir_progress *progress)
{
    char *counts = counts_text(progress);
    char *text = progress->seconds_left > 0
                     ? weir_format("%s%s, about %s left", progress->name, counts,
                                   duration(round_guess(progress->seconds_left)).text)
                     : weir_format("%s%s", progress->name, counts);
    free(counts);
    for (char *letter = text; *letter; letter++)
        if ((unsigned char)*letter < ' ' || *letter == '\x7f')
            *letter = '?';
    return text;
}
