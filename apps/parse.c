/* One pass over the command line. Words that are not options first descend the tree of commands
 * and then fill the operands; options are looked up in the command reached so far. */
#include "apps/parse.h"

#include <weir/hint.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct parser {
    app_request *request;
    char *const *next; /* the first word not yet read */
    bool *given;       /* for each row of the command's table; NULL until a command can be run */
} parser;

static weir_status set_presets(const app_option *options, void *arguments)
{
    weir_status status = WEIR_OK;
    for (const app_option *option = options; !status && option->name; option++) {
        if (option->preset)
            status = app_option_set(option, option->preset, arguments);
    }
    return status;
}

static weir_status enter_command(parser *line, const app_command *command)
{
    app_request *request = line->request;
    char *title = weir_format("%s %s", request->title, command->name);
    free(request->title);
    request->title = title;
    request->command = command;
    if (command->children)
        return WEIR_OK;

    int64_t rows = 0;
    while (command->options[rows].name)
        rows++;
    line->given = weir_allocate(rows + 1, sizeof *line->given);
    request->arguments = weir_allocate(1, command->arguments_size);
    return set_presets(command->options, request->arguments);
}

static weir_status refuse_unknown(const app_request *request, const char *what,
                                  const weir_hint *hint)
{
    if (hint->nearest[0])
        return weir_fail(WEIR_BAD_INPUT, "unknown %s '%s'; did you mean '%s'?", what, hint->typed,
                         hint->nearest);
    return weir_fail(WEIR_BAD_INPUT, "unknown %s '%s'; see '%s --help'", what, hint->typed,
                     request->title);
}

static weir_status read_command(parser *line, const char *word)
{
    weir_hint hint = {.typed = word};
    for (const app_command *const *child = line->request->command->children; *child; child++) {
        if (strcmp((*child)->name, word) == 0)
            return enter_command(line, *child);
        weir_hint_offer(&hint, (*child)->name);
    }
    return refuse_unknown(line->request, "command", &hint);
}

static weir_status read_operand(parser *line, const char *word)
{
    const app_option *options = line->request->command->options;
    for (int row = 0; options[row].name; row++) {
        bool has_room = !line->given[row] || options[row].kind == APP_LIST;
        if (app_option_is_operand(&options[row]) && has_room) {
            line->given[row] = true;
            return app_option_set(&options[row], word, line->request->arguments);
        }
    }
    return weir_fail(WEIR_BAD_INPUT, "'%s' is one argument too many; see '%s --help'", word,
                     line->request->title);
}

/* Looks for the name that the hint holds, and offers it the others. */
static const app_option *find_option(const app_option *options, weir_hint *hint)
{
    for (const app_option *option = options; option->name; option++) {
        if (app_option_is_operand(option))
            continue;
        const char *alias = option->alias ? option->alias : option->name;
        if (strcmp(option->name, hint->typed) == 0 || strcmp(alias, hint->typed) == 0)
            return option;
        weir_hint_offer(hint, option->name);
        weir_hint_offer(hint, alias);
    }
    return NULL;
}

/* A negative number is not an option, so that it is refused as the bad value that it is. */
static bool looks_like_option(const char *word)
{
    return word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1]));
}

/* `attached` is what followed the name in the same word. */
static weir_status read_value(parser *line, const app_option *option, const char *attached,
                              void *arguments)
{
    if (option->kind == APP_FLAG) {
        if (*attached)
            return weir_fail(WEIR_BAD_INPUT, "%s takes no value", option->name);
        return app_option_set(option, NULL, arguments);
    }
    if (*attached)
        return app_option_set(option, attached + (*attached == '='), arguments);
    if (!*line->next || looks_like_option(*line->next))
        return weir_fail(WEIR_BAD_INPUT, "%s needs a value: %s %s", option->name, option->name,
                         option->value);
    return app_option_set(option, *line->next++, arguments);
}

static weir_status read_option(parser *line, const char *word)
{
    app_request *request = line->request;

    /* Only digits may follow a letter directly, as in -k8: "-out" is a slip, not "-o ut". */
    bool digits_attached = word[1] != '-' && isdigit((unsigned char)word[2]);
    int length = digits_attached ? 2 : (int)strcspn(word, "=");
    char *name = weir_format("%.*s", length, word);
    weir_hint hint = {.typed = name};
    const app_option *common = find_option(app_common_options, &hint);
    const app_option *own = line->given ? find_option(request->command->options, &hint) : NULL;

    weir_status status = WEIR_OK;
    if (own) {
        line->given[own - request->command->options] = true;
        status = read_value(line, own, word + length, request->arguments);
    } else if (common) {
        status = read_value(line, common, word + length, &request->common);
    } else {
        status = refuse_unknown(request, "option", &hint);
    }
    free(name);
    return status;
}

static weir_status check_complete(const parser *line)
{
    const app_request *request = line->request;
    if (!line->given)
        return weir_fail(WEIR_BAD_INPUT, "a command is missing; see '%s --help'", request->title);
    const app_option *options = request->command->options;
    for (int row = 0; options[row].name; row++) {
        const app_option *option = &options[row];
        if (option->required && !line->given[row])
            return weir_fail(WEIR_BAD_INPUT, "%s%s%s is missing; see '%s --help'", option->name,
                             option->value ? " " : "", option->value ? option->value : "",
                             request->title);
    }
    return WEIR_OK;
}

weir_status app_request_parse(char *const *words, app_request *request)
{
    *request = (app_request){.command = &app_root, .title = weir_format("%s", app_root.name)};
    parser line = {.request = request, .next = words};
    bool options_ended = false;

    weir_status status = set_presets(app_common_options, &request->common);
    while (!status && *line.next) {
        const char *word = *line.next++;
        if (!options_ended && strcmp(word, "--") == 0)
            options_ended = true;
        else if (!options_ended && looks_like_option(word))
            status = read_option(&line, word);
        else if (line.given)
            status = read_operand(&line, word);
        else
            status = read_command(&line, word);
    }
    if (!status && !request->common.help && !request->common.version)
        status = check_complete(&line);
    free(line.given);
    return status;
}

void app_request_clear(app_request *request)
{
    app_options_clear(app_common_options, &request->common);
    if (request->arguments)
        app_options_clear(request->command->options, request->arguments);
    free(request->title);
    free(request->arguments);
    *request = (app_request){0};
}
