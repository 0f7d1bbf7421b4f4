#include "program/trace/tracing.h"

#include "base/record.h"
#include "base/sort.h"

#include <stdlib.h>
#include <string.h>

enum { REGIONS_ON_SCREEN = 4, REGIONS_IN_REPORT = 32 };
enum { RANKS_MOST = 32, PROCESSES_MOST = 32, PLACE_MOST = 32, CALL_MOST = 18 };

/* Takes over the text. A long one loses its end, so that its table fits. */
static void set_short(json_t *line, const char *key, char *text, size_t most)
{
    size_t length = strlen(text) > most ? most - strlen("...") : strlen(text);
    while (length && ((unsigned char)text[length] & 0xc0) == 0x80)
        length--;
    record_give_text(line, key,
                     *text ? text_format("%.*s%s", (int)length, text, text[length] ? "..." : "")
                           : NULL);
    free(text);
}

static void set_mib(json_t *line, const char *key, double bytes)
{
    record_set_real(line, key, round(bytes / 0x1p20));
}

/* Takes over the lines. */
static void add_table(struct page *page, const char *columns, json_t *lines)
{
    page_table(page, value_of_spaced(columns), lines);
    json_decref(lines);
}

/* Copies of the rows of a table, with their sizes in MiB too. */
static json_t *lines_of(const struct page *page, const char *table)
{
    const json_t *rows = record_get(page->result, table);
    json_t *lines = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *line = json_copy(json_array_get(rows, i));
        set_mib(line, "faulted_mib", record_real(line, "faulted_bytes"));
        set_mib(line, "refaulted_mib", record_real(line, "refaulted_bytes"));
        set_mib(line, "peak_mib", record_real(line, "peak_bytes"));
        set_mib(line, "resident_mib", record_real(line, "resident_bytes"));
        json_array_append_new(lines, line);
    }
    return lines;
}

static void view_all_sites(const struct tracing *tracing, struct page *page)
{
    json_t *lines = lines_of(page, "sites");
    for (size_t i = 0; i < tracing->site_count; i++) {
        const struct site *site = &tracing->sites[i];
        json_t *line = json_array_get(lines, i);
        set_short(line, "site", site_text(site->frame), PLACE_MOST);
        set_short(line, "call",
                  text_copy(site->costliest->is_startup ? "(start-up)" : site->calls->origin.call),
                  CALL_MOST);
        record_set_real(line, "cost_ms", round(1e4 * site->seconds) / 10);
    }
    add_table(page, "site call cost_ms blocks faulted_mib refaulted_mib", lines);
}

/* Of very many, those that are left out are in the other formats. */
void view_ranks(const struct tracing *tracing, struct page *page)
{
    const json_t *ranks = record_get(page->result, "ranks");
    json_t *lines = json_array();
    for (size_t i = 0; i < tracing->runs; i++) {
        json_t *line = json_copy(json_array_get(ranks, i));
        const bool worst = tracing->sum.is_priced && &tracing->costs[i] == tracing->worst;
        record_set_text(line, "note", worst ? "worst" : "");
        if (i < RANKS_MOST || worst)
            json_array_append(lines, line);
        json_decref(line);
    }
    const bool is_whole = json_array_size(lines) == tracing->runs;
    page_heading(page, "Ranks");
    add_table(page, "rank host seconds faults cost_seconds note", lines);
    if (!is_whole)
        page_text(page,
                  "--table ranks --format tsv lists all %zu. The figures above are their sums.",
                  tracing->runs);
}

static double itself(const void *number)
{
    return *(const double *)number;
}

/* Leaves those that took the most faults, in their order. */
static void keep_busiest(json_t *lines)
{
    double *faults = heap_array(json_array_size(lines), sizeof *faults);
    for (size_t i = 0; i < json_array_size(lines); i++)
        faults[i] = record_real(json_array_get(lines, i), "faults");
    sort_by(faults, json_array_size(lines), sizeof *faults, itself, DESCENDING);
    for (size_t i = json_array_size(lines); i-- > 0 && json_array_size(lines) > PROCESSES_MOST;)
        if (!(record_real(json_array_get(lines, i), "faults") > faults[PROCESSES_MOST - 1]))
            json_array_remove(lines, i);
    free(faults);
}

void view_processes(const struct tracing *tracing, struct page *page, bool all)
{
    json_t *lines = lines_of(page, "processes");
    const size_t count = json_array_size(lines);
    if (!all)
        keep_busiest(lines);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        json_t *line = json_array_get(lines, i);
        record_set_real(line, "cpu_seconds",
                        record_real(line, "user_seconds") + record_real(line, "system_seconds"));
    }
    const size_t shown = json_array_size(lines);
    add_table(page,
              tracing->runs > 1
                  ? "pid rank name cpu_seconds faults faulted_mib refaulted_mib peak_mib"
                  : "pid parent name cpu_seconds faults faulted_mib refaulted_mib peak_mib",
              lines);
    if (shown < count)
        page_text(page, "These took the most faults. --table processes lists all %zu.", count);
}

void view_regions(struct page *page, bool all)
{
    json_t *lines = lines_of(page, "regions");
    const size_t count = json_array_size(lines);
    const size_t most = all ? count : page->is_report ? REGIONS_IN_REPORT : REGIONS_ON_SCREEN;
    while (json_array_size(lines) > most)
        json_array_remove(lines, json_array_size(lines) - 1);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        json_t *line = json_array_get(lines, i);
        record_set_text(line, "region", record_text(line, "name"));
        record_set_real(line, "cost_ms", round(1e4 * record_real(line, "cost_seconds")) / 10);
    }
    if (page->is_report)
        page_heading(page, "Regions");
    add_table(page, "region entries seconds cost_ms refaulted_mib verdict", lines);
    if (count > most)
        page_text(page, "--table regions lists all %zu, and --region NAME gives the sites of one.",
                  count);
    else
        page_text(page, "--region NAME gives the sites of one.");
}

void view_chosen_table(const struct tracing *tracing, struct page *page)
{
    if (page->columns_chosen || strcmp(page->table, "ranks") == 0)
        page_table(page, json_incref(page->columns), record_get(page->result, page->table));
    else if (strcmp(page->table, "sites") == 0)
        view_all_sites(tracing, page);
    else if (strcmp(page->table, "processes") == 0)
        view_processes(tracing, page, true);
    else if (strcmp(page->table, "regions") == 0)
        view_regions(page, true);
    else if (strcmp(page->table, "timeline") == 0)
        add_table(
            page,
            "from_seconds busy_seconds faults major_faults faulted_mib refaulted_mib resident_mib",
            lines_of(page, "timeline"));
    else
        view_calls(tracing, page);
}
