/*
 * A *page* is a result laid out for reading. Views fill it with *blocks*, and each *format* renders
 * the part that suits it: text, Markdown and HTML the blocks, TSV and CSV the rows, SVG the *plot*.
 * Users' text is escaped by the format, and nowhere before.
 */
#ifndef GEMMFAULT_OUTPUT_PAGE_H
#define GEMMFAULT_OUTPUT_PAGE_H

#include "base/error.h"

#include <jansson.h>

/* The value of --plot that asks for no axis. */
#define PLOT_BARS "bars"

/* Keys and labels are borrowed, and the rest is the page's. */
struct plot {
    char *title;      /* NULL if there is nothing to plot. */
    json_t *captions; /* Lines of text under it. */
    json_t *rows;
    bool bare_names;           /* Rows are named by their values alone. */
    const char *value, *label; /* The key of what is drawn, and its meaning. */
    json_t *phases;            /* Keys of the parts of a bar. */
    json_t *names;             /* Keys that tell rows apart. */
    const char *panels;        /* One of those, each of whose values has its own panel; or NULL. */
    bool is_ratio;             /* Then 1 is marked, and panels of lines share their scale. */
    const char *x;             /* The key of a point's place on a line; NULL for bars. */
    json_t *along;             /* The axes that this place stands for. */
};

/* How the user asked to see a table of cases. Each may be NULL. */
struct view_request {
    const char *x;      /* An axis, or PLOT_BARS. */
    const char *y;      /* The column that is drawn, and that fills a pivot. */
    const char *panels; /* An axis. */
    json_t *pivot;      /* An array of the axes that go across. */
};

struct page {
    json_t *result;
    /* Each has one of: heading, text, code, facts, items, columns with rows, series, flame. */
    json_t *blocks;
    char *title;
    bool is_report;    /* It is to be posted, and so opens with its title and conclusion. */
    bool has_pictures; /* Only then may it have a series or a flame graph. */
    bool concluding;   /* Set while the blocks of the conclusion are added. */
    bool shows_machine;
    bool table_chosen, columns_chosen; /* By --table and --columns, which hold for every format. */
    const char *table;                 /* The key of the result's array that TSV and CSV show. */
    json_t *columns;                   /* Of that table. */
    struct view_request request;
    json_t *exact;    /* Columns that hold what a user typed, which must not be rounded. Or NULL. */
    json_t *resolved; /* Maps columns that may hold a word, such as max, to what it came to. */
    json_t *labels;   /* Maps columns to those that are shown in their place. */
    struct plot plot;
    /*
     * `frames` are records of a `name`, and perhaps `file`, `line`, `source` and `own`. `stacks`
     * each have a `weight` in microseconds, and the places of their `frames`, outermost first.
     */
    json_t *stacks;
};

void page_free(struct page *page);

void page_heading(struct page *page, const char *text);
/* A heading for the facts that follow, which a format may fold away under it. */
void page_fold(struct page *page, const char *text);
void page_text(struct page *page, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* A short line that introduces code, and follows what came before without a gap. */
void page_lead(struct page *page, const char *text);
/* Lines that are to be pasted, and so are never wrapped. */
void page_code(struct page *page, const char *text);
/* Facts that follow one another line up. */
void page_fact(struct page *page, const char *label, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* One of a ranked list. All but its label and its text may be NULL. */
struct item {
    const char *label;
    double share; /* Of the whole, for a bar. */
    const char *name, *text;
    const char *code;   /* One line. */
    const char *remark; /* Code in it stands between backquotes. */
};

void page_item(struct page *page, const struct item *item);
/*
 * Sizes over equal parts of a time. Each of `values` is an array of bytes, with one for each of
 * `names`, if there are several. Takes over both arrays.
 */
void page_series(struct page *page, const char *title, json_t *names, json_t *values, double from,
                 double to);
/* Of the page's stacks. */
void page_flame(struct page *page);
/*
 * Takes over `columns`, an array of keys. "KEY_interval" shows KEY_low and KEY_high together.
 * Shares `rows`.
 */
void page_table(struct page *page, json_t *columns, json_t *rows);
/* In the last table, that many columns name a row, and the others hold figures as text. */
void page_table_keys(struct page *page, size_t count);

/* Adds the blocks of another page under the last heading. Its own headings become text. */
void page_include(struct page *page, const struct page *other);
/* The first paragraph of its conclusion, or NULL. The caller frees it. */
char *page_conclusion(const struct page *page);

/* A value for people: rounded, and "-" for null. The caller frees it. */
char *cell_text(const json_t *value);
/* The same for a column of a row on this page. */
char *page_cell(const struct page *page, const json_t *row, const char *column);
/* These are for the caller to free. The second has the name, if the item has one. */
char *column_title(const char *column);
char *item_text(const json_t *item);
/* Whether a column of a block that is a table holds figures, and so aligns to the right. */
bool column_is_numeric(const json_t *table, size_t column);

#endif
