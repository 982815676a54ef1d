/* The fields that parameters describe: defaults, parsing, checks and text. A number of any type
 * passes through a long double, which holds every 64-bit integer. */
#include <weir/param.h>

#include <weir/hint.h>
#include <weir/parse.h>

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold any 64-bit integer");

typedef struct range {
    long double least, most;
} range;

static const range type_ranges[] = {
    [WEIR_PARAM_BOOL] = {0, 1},
    [WEIR_PARAM_INT] = {INT_MIN, INT_MAX},
    [WEIR_PARAM_UNSIGNED] = {0, UINT_MAX},
    [WEIR_PARAM_INT64] = {INT64_MIN, INT64_MAX},
    [WEIR_PARAM_UINT64] = {0, UINT64_MAX},
    [WEIR_PARAM_FLOAT] = {-FLT_MAX, FLT_MAX},
    [WEIR_PARAM_DOUBLE] = {-DBL_MAX, DBL_MAX},
};

static bool is_real(const weir_param *param)
{
    return param->type == WEIR_PARAM_FLOAT || param->type == WEIR_PARAM_DOUBLE;
}

static bool has_range(const weir_param *param)
{
    return param->least < param->most;
}

static void store_number(const weir_param *param, long double number, void *params)
{
    void *field = (char *)params + param->offset;
    switch (param->type) {
    case WEIR_PARAM_BOOL:
        *(bool *)field = number != 0;
        break;
    case WEIR_PARAM_INT:
        *(int *)field = (int)number;
        break;
    case WEIR_PARAM_UNSIGNED:
        *(unsigned *)field = (unsigned)number;
        break;
    case WEIR_PARAM_INT64:
        *(int64_t *)field = (int64_t)number;
        break;
    case WEIR_PARAM_UINT64:
        *(uint64_t *)field = (uint64_t)number;
        break;
    case WEIR_PARAM_FLOAT:
        *(float *)field = (float)number;
        break;
    case WEIR_PARAM_DOUBLE:
        *(double *)field = (double)number;
        break;
    case WEIR_PARAM_TEXT:
        break;
    }
}

static long double load_number(const weir_param *param, const void *params)
{
    const void *field = (const char *)params + param->offset;
    switch (param->type) {
    case WEIR_PARAM_BOOL:
        return *(const bool *)field;
    case WEIR_PARAM_INT:
        return *(const int *)field;
    case WEIR_PARAM_UNSIGNED:
        return *(const unsigned *)field;
    case WEIR_PARAM_INT64:
        return *(const int64_t *)field;
    case WEIR_PARAM_UINT64:
        return *(const uint64_t *)field;
    case WEIR_PARAM_FLOAT:
        return *(const float *)field;
    case WEIR_PARAM_DOUBLE:
        return *(const double *)field;
    case WEIR_PARAM_TEXT:
        break;
    }
    return 0;
}

static void store_text(const weir_param *param, const char *text, void *params)
{
    *(const char **)((char *)params + param->offset) = text;
}

static const char *load_text(const weir_param *param, const void *params)
{
    return *(const char *const *)((const char *)params + param->offset);
}

/* A default is a double, in which INT64_MAX rounds up to a number that the field cannot hold. */
static long double default_number(const weir_param *param)
{
    if (param->choices && param->text)
        return weir_max(weir_parse_choice(param->text, param->choices), 0);
    if (param->type == WEIR_PARAM_FLOAT)
        return (float)param->number;
    range limits = type_ranges[param->type];
    return is_real(param) ? param->number : fmaxl(limits.least, fminl(param->number, limits.most));
}

void weir_param_reset(const weir_param *param, void *params)
{
    if (param->type == WEIR_PARAM_TEXT)
        store_text(param, param->text, params);
    else
        store_number(param, default_number(param), params);
}

/* A copy of the word at a position among the choices, or NULL. */
static char *choice_word(const weir_param *param, long double position)
{
    const char *word = param->choices;
    for (int at = 0; *word; at++) {
        int length = (int)strcspn(word, "|");
        if (at == position && length > 0)
            return weir_format("%.*s", length, word);
        word += length + (word[length] == '|');
    }
    return NULL;
}

char *weir_param_format(const weir_param *param, const void *params)
{
    if (param->type == WEIR_PARAM_TEXT)
        return load_text(param, params) ? weir_format("%s", load_text(param, params)) : NULL;
    long double number = load_number(param, params);
    char *word = param->choices ? choice_word(param, number) : NULL;
    if (word)
        return word;
    if (param->type == WEIR_PARAM_BOOL)
        return weir_format("%s", number != 0 ? "true" : "false");
    if (param->type == WEIR_PARAM_FLOAT)
        return weir_format("%s", weir_real_single((float)number).text);
    if (param->type == WEIR_PARAM_DOUBLE)
        return weir_format("%s", weir_real((double)number).text);
    return weir_format("%.0Lf", number);
}

char *weir_param_describe(const weir_param *param)
{
    if (param->choices)
        return weir_format("one of %s", param->choices + strspn(param->choices, "|"));
    if (param->type == WEIR_PARAM_TEXT)
        return weir_format("text");
    if (param->type == WEIR_PARAM_BOOL)
        return weir_format("true or false");

    const char *kind = is_real(param) ? "a number" : "a whole number";
    bool has_least = has_range(param) && isfinite(param->least);
    bool has_most = has_range(param) && isfinite(param->most);
    weir_real_text least = weir_real(has_least ? param->least : 0);
    weir_real_text most = weir_real(param->most);
    has_least = has_least || type_ranges[param->type].least == 0;
    if (has_least && has_most)
        return weir_format("%s from %s to %s", kind, least.text, most.text);
    if (has_least)
        return weir_format("%s of %s or more", kind, least.text);
    return has_most ? weir_format("%s of %s or less", kind, most.text) : weir_format("%s", kind);
}

static weir_status refuse(const weir_param *param, const char *text)
{
    weir_hint hint = {.typed = text};
    if (param->choices)
        weir_hint_offer_choices(&hint, param->choices);
    char *wanted = weir_param_describe(param);
    weir_error_set("parameter '%s': '%.80s' is not %s%s%s", param->name, text, wanted,
                   hint.nearest[0] ? "; " : "",
                   hint.nearest[0] ? weir_hint_advice(&hint, "").text : "");
    free(wanted);
    return WEIR_BAD_INPUT;
}

/* The default always passes: one outside the range is how a filter says "not set". */
static bool is_allowed(const weir_param *param, long double number)
{
    if (!has_range(param) || (!param->required && number == default_number(param)))
        return true;
    if (param->type == WEIR_PARAM_FLOAT)
        return (float)number >= (float)param->least && (float)number <= (float)param->most;
    return number >= param->least && number <= param->most;
}

static bool read_flag(const char *text, long double *number)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t at = 0; at < sizeof words / sizeof *words; at++) {
        if (strcasecmp(text, words[at]) == 0) {
            *number = at % 2;
            return true;
        }
    }
    return false;
}

/* Takes C's words for infinity and NaN, and YAML's, which start with a dot. */
static bool read_real(const char *text, long double *number)
{
    const char *word = text + (text[0] == '-' || text[0] == '+');
    word += word[0] == '.';
    double real = NAN;
    if (strcasecmp(word, "inf") == 0 || strcasecmp(word, "infinity") == 0)
        real = text[0] == '-' ? -INFINITY : INFINITY;
    else if (strcasecmp(word, "nan") != 0 && !weir_parse_real(text, &real))
        return false;
    *number = real;
    return true;
}

static bool read_whole(const char *text, long double *number)
{
    const char *magnitude = text + (text[0] == '-' || text[0] == '+');
    uint64_t digits = 0;
    double size = 0;
    if (weir_parse_digits(magnitude, &digits))
        *number = digits;
    else if (weir_parse_size(magnitude, &size) && size == floor(size) && size < 0x1p53)
        *number = size; /* a double from 2^53 on may have been rounded */
    else
        return false;
    if (text[0] == '-')
        *number = -*number;
    return true;
}

static bool read_number(const weir_param *param, const char *text, long double *number)
{
    if (param->choices) {
        *number = weir_parse_choice(text, param->choices);
        return *number >= 0;
    }
    if (param->type == WEIR_PARAM_BOOL)
        return read_flag(text, number);
    return is_real(param) ? read_real(text, number) : read_whole(text, number);
}

weir_status weir_param_parse(const weir_param *param, const char *text, void *params)
{
    if (param->type == WEIR_PARAM_TEXT) {
        if (param->choices && weir_parse_choice(text, param->choices) < 0)
            return refuse(param, text);
        store_text(param, text, params);
        return WEIR_OK;
    }

    long double number = 0;
    if (!read_number(param, text, &number) || !is_allowed(param, number))
        return refuse(param, text);
    range limits = type_ranges[param->type];
    if (number < 0 && limits.least == 0)
        return refuse(param, text);
    if ((isfinite(number) || !is_real(param)) && (number < limits.least || number > limits.most))
        return weir_fail(WEIR_BAD_INPUT, "parameter '%s': '%.80s' is too large for it", param->name,
                         text);
    store_number(param, number, params);
    return WEIR_OK;
}

weir_status weir_param_check(const weir_param *param, const void *params)
{
    if (param->type == WEIR_PARAM_TEXT) {
        const char *text = load_text(param, params);
        if (!text && param->required)
            return weir_fail(WEIR_BAD_INPUT, "parameter '%s' is required", param->name);
        bool is_stray = text && param->choices && weir_parse_choice(text, param->choices) < 0;
        return is_stray ? refuse(param, text) : WEIR_OK;
    }

    long double number = load_number(param, params);
    bool is_default = !param->required && number == default_number(param);
    if (!param->choices && is_allowed(param, number))
        return WEIR_OK;
    char *text = weir_param_format(param, params);
    bool is_good = is_default || (param->choices && weir_parse_choice(text, param->choices) >= 0);
    weir_status status = is_good ? WEIR_OK : refuse(param, text);
    free(text);
    return status;
}
