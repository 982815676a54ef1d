/* Turns the text of one option into its value. All of the text must make sense. */
#include "apps/option.h"

#include <weir/parse.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Small enough that sums of a few sizes cannot overflow. */
#define LARGEST_SIZE ((int64_t)1 << 60)

static weir_status set_text(const app_option *option, const char *text, const char **field)
{
    if (text[0] == '\0')
        return weir_fail(WEIR_BAD_INPUT, "%s is empty", option->name);
    *field = text;
    return WEIR_OK;
}

static weir_status add_item(const app_option *option, const char *text, app_list *list)
{
    return set_text(option, text, WEIR_APPEND(list->items, list->count));
}

static weir_status set_count(const app_option *option, const char *text, int64_t *field)
{
    uint64_t count = 0;
    if (!weir_parse_digits(text, &count) || count < 1 || count > (uint64_t)option->most)
        return weir_fail(WEIR_BAD_INPUT, "%s: '%s' is not a whole number from 1 to %" PRId64,
                         option->name, text, option->most);
    *field = (int64_t)count;
    return WEIR_OK;
}

static weir_status set_real(const app_option *option, const char *text, double *field)
{
    double number = 0;
    if (!weir_parse_real(text, &number) || signbit(number) || (number == 0 && !option->takes_zero))
        return weir_fail(WEIR_BAD_INPUT, "%s: '%s' is not %sa positive number, such as 1e-8",
                         option->name, text, option->takes_zero ? "0 or " : "");
    *field = number;
    return WEIR_OK;
}

static weir_status set_size(const app_option *option, const char *text, int64_t *field)
{
    double bytes = 0;
    if (!weir_parse_size(text, &bytes) || bytes < 1)
        return weir_fail(WEIR_BAD_INPUT, "%s: '%s' is not a size, such as 512M or 1.5G",
                         option->name, text);
    if (bytes > (double)LARGEST_SIZE)
        return weir_fail(WEIR_BAD_INPUT, "%s: '%s' is too large a size", option->name, text);
    *field = (int64_t)ceil(bytes);
    return WEIR_OK;
}

static weir_status set_choice(const app_option *option, const char *text, int *field)
{
    int position = weir_parse_choice(text, option->value);
    if (position < 0)
        return weir_fail(WEIR_BAD_INPUT, "%s: '%s' is not one of %s", option->name, text,
                         option->value);
    *field = position;
    return WEIR_OK;
}

weir_status app_option_set(const app_option *option, const char *text, void *arguments)
{
    void *field = (char *)arguments + option->offset;
    switch (option->kind) {
    case APP_TEXT:
        return set_text(option, text, field);
    case APP_COUNT:
        return set_count(option, text, field);
    case APP_SIZE:
        return set_size(option, text, field);
    case APP_REAL:
        return set_real(option, text, field);
    case APP_CHOICE:
        return set_choice(option, text, field);
    case APP_LIST:
        return add_item(option, text, field);
    case APP_FLAG:
        *(bool *)field = true;
        break;
    }
    return WEIR_OK;
}

void app_options_clear(const app_option *options, void *arguments)
{
    for (const app_option *option = options; option->name; option++) {
        if (option->kind == APP_LIST)
            free(((app_list *)((char *)arguments + option->offset))->items);
    }
}
