/* Options and operands as rows of a table. One row gives the parsing, the default and the help. */
#ifndef APPS_OPTION_H
#define APPS_OPTION_H

#include <weir/error.h>
#include <weir/support.h>

/* Each kind fills a field of the type noted here. Without a preset, a field starts as zero. */
typedef enum app_option_kind {
    APP_FLAG,   /* bool; takes no value */
    APP_TEXT,   /* const char *, borrowed from the command line */
    APP_COUNT,  /* int64_t, from 1 to `most` */
    APP_SIZE,   /* int64_t bytes */
    APP_REAL,   /* double, finite and positive, or zero with `takes_zero` */
    APP_CHOICE, /* int: the position among the words of `value`, which are joined by '|' */
    APP_LIST,   /* app_list. An option may be repeated; an operand takes all the remaining words */
} app_option_kind;

typedef struct app_list {
    const char **items; /* borrowed from the command line */
    int count;
} app_list;

/* A table ends with a row that has no name. */
typedef struct app_option {
    const char *name;  /* "--tol" or "-k"; without a dash, such as "MATRIX", it is an operand */
    const char *value; /* what the help calls an option's value */
    app_option_kind kind;
    size_t offset; /* of the field, in the command's arguments */
    const char *help;
    const char *preset; /* the default, as a user would type it */
    const char *alias;  /* a second name */
    int64_t most;
    bool takes_zero;
    bool required;
} app_option;

static inline bool app_option_is_operand(const app_option *option)
{
    return option->name[0] != '-';
}

/* Checks `text`, which is NULL for a flag, and stores it in the option's field of `arguments`. */
weir_status app_option_set(const app_option *option, const char *text, void *arguments);

/* Releases the lists that a table's rows have in `arguments`. */
void app_options_clear(const app_option *options, void *arguments);

#endif
