#include "cmd/destination.h"

#include "base/record.h"
#include "base/text.h"
#include "cmd/options.h"
#include "engine/saved.h"
#include "output/views/views.h"
#include "sys/rank.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool choose_columns(struct destination *to, const char *list, const json_t *known,
                           struct error *error)
{
    char *copy = text_lower(text_copy(list));
    bool valid = true;
    for (char *rest = copy, *name;
         valid && (name = strsep(&rest, ",")) && (*name || rest || name == copy);) {
        if (array_holds(known, text_trim(name))) {
            json_array_append_new(to->columns, json_string(name));
            continue;
        }
        char *names = value_command(known);
        valid = MISUSE(error, "--columns: there is no column '%.40s' in this table; it has: %s",
                       name, names);
        free(names);
    }
    free(copy);
    return valid;
}

bool destination_open_report(struct destination *to, const char *path, struct error *error)
{
    *to = (struct destination){
        .format = &format_markdown, .columns = json_array(), .table = "rows", .is_private = true};
    if ((to->file = outfile_open(path, OUTFILE_REPLACE, error)))
        return true;
    destination_abandon(to);
    return false;
}

static bool open_file(struct destination *to, const struct invocation *call, struct error *error)
{
    char *path = saved_name(record_text(call->options, "output"));
    to->file = outfile_open(path, OUTFILE_REPLACE, error);
    free(path);
    return to->file || FAIL(error, "--output: %s", error->message);
}

static bool suits(const struct destination *to, const struct command *maker, const json_t *options,
                  struct error *error)
{
    if ((maker && maker->columns_of) ||
        (!to->format->wants_stacks && !record_has(options, "table")))
        return true;
    return to->format->wants_stacks
               ? MISUSE(error, "--format %s is only for the result of a trace", to->format->name)
               : MISUSE(error, "--table is only for the result of a trace");
}

/* The axis's own name, for one that was typed in any letter case. NULL with the reason. */
static const char *axis_named(const struct experiment *experiment, const char *option,
                              const char *name, struct error *error)
{
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++)
        if (!(*axis)->sets && strcasecmp((*axis)->name, name) == 0)
            return (*axis)->name;
    error_set(error, STATUS_USAGE, "--%s: '%.40s' is not an axis of %s", option, name,
              experiment->name);
    return NULL;
}

/* The same for a figure; NULL if there is none. */
static const char *figure_named(const struct experiment *experiment, const char *name)
{
    for (const struct metric *metric = experiment->metrics; metric->name; metric++)
        if (strcasecmp(metric->name, name) == 0 && metric->kind != METRIC_FACT &&
            metric->kind != METRIC_IDENTITY && metric->kind != METRIC_FLAG)
            return metric->name;
    return strcasecmp(name, "speedup") == 0 ? "speedup" : NULL;
}

static bool read_request(struct destination *to, const struct command *maker, const json_t *options,
                         const json_t *known, struct error *error)
{
    struct view_request *request = &to->request;
    request->x = json_string_value(record_get(options, "plot"));
    if (request->x && !text_among(request->x, option_plot.words) && !array_holds(known, request->x))
        return MISUSE(error, "--plot: '%s' is not valid; it takes bars or a numeric axis",
                      request->x);
    if (!maker || !maker->takes_lists)
        return true;
    const struct experiment *experiment = maker->experiment;
    if (record_has(options, "y")) {
        if (request->x && figure_named(experiment, request->x))
            return MISUSE(error, "--plot %s and --y both say what to draw; --plot takes an axis",
                          request->x);
        if (!(request->y = figure_named(experiment, record_text(options, "y"))))
            return MISUSE(
                error,
                "--y: '%.40s' is not valid; it takes speedup, or a measured column such as %s",
                record_text(options, "y"), experiment->metrics[0].name);
    } else if (request->x && (request->y = figure_named(experiment, request->x))) {
        /* To plot a figure is to draw it, not to draw against it. */
        request->x = NULL;
    }
    if (record_has(options, "panels") &&
        !(request->panels =
              axis_named(experiment, "panels", record_text(options, "panels"), error)))
        return false;
    const json_t *across = record_get(options, "pivot");
    request->pivot = across ? json_array() : NULL;
    for (size_t i = 0; i < json_array_size(across); i++) {
        const char *axis = axis_named(experiment, "pivot", array_text(across, i), error);
        if (!axis)
            return false;
        array_add_once(request->pivot, axis);
    }
    return !across || !to->columns_chosen ||
           MISUSE(error, "--pivot makes its own columns; give --y in place of --columns");
}

/* NULL with the reason, if the file's name promises what no format gives. */
static const struct format *choose_format(const json_t *options, struct error *error)
{
    if (record_has(options, "format"))
        return format_find(record_text(options, "format"));
    const char *path = record_text(options, "output");
    const char *dot = record_flag(options, "quiet") ? NULL : strrchr(path, '.');
    char *ending = text_lower(text_copy(dot ? dot + 1 : ""));
    const char *name = format_name_of_ending(ending);
    const bool is_foreign = text_among(ending, "xml pdf png jpg jpeg xls xlsx ods yaml yml jsonl");
    if (is_foreign)
        error_set(error, STATUS_USAGE,
                  "--output %s: no result is written as %s; %s, or give --format", path, ending,
                  strcmp(ending, "jsonl") == 0
                      ? "use --save"
                      : "end the name in .txt, .md, .csv, .tsv, .json, .svg or .html");
    free(ending);
    return is_foreign ? NULL : format_find(name ? name : "text");
}

bool destination_open(struct destination *to, const struct invocation *call,
                      const struct command *maker, json_t *known, FILE *standard,
                      struct error *error)
{
    const json_t *options = call->options;
    const struct format *format = choose_format(options, error);
    if (!format) {
        json_decref(known);
        return false;
    }
    *to = (struct destination){
        .format = format,
        .stream = standard,
        .columns_chosen = record_has(options, "columns"),
        .table = "rows",
        .table_chosen = record_has(options, "table"),
        .label = standard == stderr && job_place().rank
                     ? text_format("[rank %.20s] ", job_place().rank)
                     : NULL,
    };
    to->is_private = record_has(options, "private") ? record_is(options, "private", "yes")
                                                    : to->format->is_posted;
    if (record_has(options, "table") && !record_is(options, "table", "calls"))
        to->table = record_text(options, "table");
    to->columns = to->columns_chosen ? json_array() : json_incref(known);
    bool opened =
        suits(to, maker, options, error) &&
        (!to->columns_chosen || choose_columns(to, record_text(options, "columns"), known, error));
    opened = opened && read_request(to, maker, options, known, error);
    json_decref(known);
    opened = opened && (!record_has(options, "output") || open_file(to, call, error));
    if (!opened)
        destination_abandon(to);
    return opened;
}

struct page destination_page(const struct destination *to, const struct experiment *experiment,
                             json_t *result)
{
    json_t *axes = json_array();
    json_t *resolved = json_object();
    json_t *labels = json_object();
    for (const struct option_spec *const *axis = experiment ? experiment->axes : NULL;
         axis && *axis; axis++) {
        json_array_append_new(axes, json_string((*axis)->name));
        if ((*axis)->resolved_as && !to->columns_chosen)
            json_object_set_new(resolved, (*axis)->name, json_string((*axis)->resolved_as));
        if ((*axis)->labelled_by && !to->columns_chosen)
            json_object_set_new(labels, (*axis)->name, json_string((*axis)->labelled_by));
    }
    json_incref(to->request.pivot);
    return (struct page){.result = result,
                         .is_report = to->format->is_report,
                         .resolved = resolved,
                         .columns = json_incref(to->columns),
                         .columns_chosen = to->columns_chosen,
                         .table = to->table,
                         .table_chosen = to->table_chosen,
                         .has_pictures = to->format->has_pictures,
                         .exact = axes,
                         .labels = labels,
                         .request = to->request};
}

static void give_warnings(const struct destination *to, struct page *page)
{
    const json_t *warnings = record_get(page->result, "warnings");
    if (to->format->is_report && json_array_size(warnings))
        page_heading(page, "Warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const json_t *warning = json_array_get(warnings, i);
        char *text = view_warning(page->result, warning);
        command_note("%swarning: %s: %s", to->label ? to->label : "", record_text(warning, "code"),
                     text);
        if (to->format->is_report)
            page_fact(page, record_text(warning, "code"), "%s", text);
        free(text);
    }
}

/* Takes over the text. */
static char *labelled(char *text, const char *label)
{
    char *lines = text_copy("");
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && rest;)
        text_add(&lines, "", "%s%s\n", label, line);
    free(text);
    return lines;
}

static bool write_to_stream(FILE *stream, const char *text, struct error *error)
{
    signal(SIGXFSZ, SIG_IGN);
    const bool written = fputs(text, stream) >= 0 && fflush(stream) == 0;
    clearerr(stream);
    return written || FAIL(error, "cannot write the output: %s", strerror(errno));
}

/* The caller frees `*text` in any case. */
static bool render(const struct format *format, const struct page *page, char **text,
                   struct error *error)
{
    FILE *stream = text_stream(text);
    const bool rendered = format->write(stream, page, error);
    const bool is_whole = !ferror(stream);
    return ((fclose(stream) == 0 && is_whole) || FAIL(error, "out of memory")) && rendered;
}

bool destination_can_show(const struct destination *to, struct page *page, struct error *error)
{
    char *text;
    const bool rendered = render(to->format, page, &text, error);
    free(text);
    page_free(page);
    return rendered;
}

static bool write_page(const struct destination *to, const struct page *page, struct error *error)
{
    char *text;
    bool written = render(to->format, page, &text, error);
    if (written && to->label && !to->file && to->format == &format_text)
        text = labelled(text, to->label);
    written = written && (to->file ? outfile_write(to->file, text, strlen(text), error)
                                   : write_to_stream(to->stream, text, error));
    free(text);
    return written;
}

int destination_deliver(struct destination *to, struct page *page)
{
    give_warnings(to, page);
    if (to->is_private)
        privacy_strip_host(page);
    if (to->format->is_report)
        view_provenance(page);
    if (to->is_private)
        privacy_strip_homes(page);
    struct error error;
    struct error later;
    bool written = write_page(to, page, &error);
    written = outfile_close(to->file, written ? &error : &later) && written;
    to->file = NULL;
    const int status = written ? STATUS_OK : command_fail(&error);
    if (!written && to->is_measured) {
        to->format = &format_text;
        to->stream = stderr;
        write_page(to, page, &later);
    }
    page_free(page);
    destination_abandon(to);
    return status;
}

void destination_abandon(struct destination *to)
{
    outfile_close(to->file, &(struct error){0});
    json_decref(to->columns);
    json_decref(to->request.pivot);
    free(to->label);
}
