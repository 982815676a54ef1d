/* Writes a graph in Graphviz's DOT language. Nodes go by number, so users' text is only ever inside
 * a quoted label. */
#include "filters/io/graph/file.h"

#include <weir/io.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SHOWN_BYTES = 48
};

/* Graphviz reads escapes such as \N, and HTML's entities, in any label. */
static void put_text(FILE *out, const char *text)
{
    char *valid = weir_valid_text(text);
    for (const char *at = valid; *at; at++) {
        if (*at == '"' || *at == '\\')
            fprintf(out, "\\%c", *at);
        else if (*at == '&')
            fputs("&amp;", out);
        else
            fputc((unsigned char)*at < ' ' ? '?' : *at, out);
    }
    free(valid);
}

/* Of a long value the end is kept, which in a path is the file's name. */
static void put_setting(FILE *out, const char *name, const char *sign, const char *value)
{
    fputs("\\n", out);
    put_text(out, name);
    fputs(sign, out);
    if (strlen(value) > MOST_SHOWN_BYTES) {
        fputs("...", out);
        value += strlen(value) - MOST_SHOWN_BYTES;
        while ((*value & 0xC0) == 0x80)
            value++;
    }
    put_text(out, value);
}

static void put_step(FILE *out, const graph_step *step, int number)
{
    const weir_filter *filter = step->filter;
    fprintf(out, "    step%d [label=\"", number);
    put_text(out, step->name);
    if (strcmp(step->name, filter->name) != 0) {
        fputs(" (", out);
        put_text(out, filter->name);
        fputs(")", out);
    }
    for (int param = 0; param < weir_filter_param_count(filter); param++) {
        if (step->typed[param])
            put_setting(out, filter->params[param].name, " = ", step->typed[param]);
    }
    for (int key = STEP_ROUTING; key < STEP_KEY_COUNT; key++) {
        if (!step->keys[key])
            continue;
        entry value = entry_join(step->keys[key]);
        put_setting(out, step->keys[key]->key, ": ", value.text);
        free(value.text);
    }
    bool is_end = step->input_count == 0 || weir_filter_output_count(filter) == 0;
    fprintf(out, "\", fillcolor=\"%s\"];\n", is_end ? "#eeeeee" : "#dbe9f6");
}

static const char *edge_style(const weir_port *from, const weir_port *to)
{
    if (to->access == WEIR_BROADCAST)
        return ", style=dashed";
    return from->access == WEIR_LABELLED ? ", style=bold" : "";
}

/* A port is named only where its filter has more than one on that side. */
static void put_edge(FILE *out, const weir_graph_file *file, int number, int input)
{
    const graph_step *step = &file->steps[number];
    outlet from = step->inputs[input];
    const weir_filter *source = file->steps[from.step].filter;
    const weir_port *port = wiring_port(step, input);
    bool names_output = weir_filter_output_count(source) > 1;
    bool names_input = weir_filter_input_count(step->filter) > 1;

    fprintf(out, "    step%d -> step%d [label=\" ", from.step, number);
    put_text(out, names_output ? source->outputs[from.port].name : "");
    fputs(names_output && names_input ? " to " : "", out);
    put_text(out, names_input ? port->name : "");
    fprintf(out, " \"%s];\n", edge_style(&source->outputs[from.port], port));
}

static void put_result(FILE *out, const graph_result *result, int number)
{
    fprintf(out, "    result%d [shape=note, style=solid, label=\"print ", number);
    put_text(out, result->name);
    fprintf(out, "\"];\n    step%d -> result%d;\n", result->from.step, number);
}

char *dot_format(const weir_graph_file *file)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    if (!out)
        return NULL;
    fputs("digraph weir {\n"
          "    node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11];\n"
          "    edge [fontname=Helvetica, fontsize=10];\n",
          out);
    for (int number = 0; number < file->step_count; number++)
        put_step(out, &file->steps[number], number);
    for (int number = 0; number < file->step_count; number++) {
        for (int input = 0; input < file->steps[number].input_count; input++)
            put_edge(out, file, number, input);
    }
    for (int number = 0; number < file->result_count; number++)
        put_result(out, &file->results[number], number);
    fputs("}\n", out);
    fclose(out);
    return text;
}
