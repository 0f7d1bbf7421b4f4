/*
 * An option is declared once. Parsing, help, completion, column names and JSON keys all come from
 * the declaration. An axis is an option whose values make cases.
 */
#ifndef GEMMFAULT_ENGINE_OPTION_H
#define GEMMFAULT_ENGINE_OPTION_H

#include "base/error.h"

#include <jansson.h>

enum option_kind {
    OPTION_FLAG,
    OPTION_WORD,
    OPTION_INTEGER,
    OPTION_SIZE,
    OPTION_REAL,
    OPTION_PERCENT,
    OPTION_SECONDS,
    OPTION_TEXT
};

enum { LIST_MOST = 100000, TEXT_MOST = 4096 };
#define BYTES_MOST 0x1p50

struct option_spec {
    const char *name;
    char letter;
    enum option_kind kind;
    const char *fallback;               /* The default, as a user would type it. */
    const char *(*found_default)(void); /* In its place, where that depends on the system. */
    double least, most;
    const char *words;              /* Space-separated; accepted beside numbers or text too. */
    const char *(*word_at)(size_t); /* Words that come from a registry, up to a NULL. */
    const char *(*word_for)(const char *); /* The word that another name means, or NULL. */
    bool (*tidy)(char *text);              /* Checks text, and may put it in a canonical form. */
    const char *form;                      /* What such text looks like. */
    bool repeated;          /* Values may hold commas: a list is made by repeating. */
    bool is_list;           /* No axis, yet it takes a list. */
    bool takes_percent;     /* Beside a size, a percentage, which stays a text such as "25%". */
    bool spares_operands;   /* With it the command needs none. */
    const char *stands_for; /* Space-separated axes that this one sets together. */
    const struct option_spec *sets; /* A flag that gives another option... */
    const char *sets_to;            /* ...this value. */
    bool is_baseline;          /* An axis along which rows are compared by default, if it varies. */
    const char *resolved_as;   /* The metric with the number that an axis's words came to. */
    const char *labelled_by;   /* The metric that people are shown in place of its value. */
    const char *identified_by; /* The metric that shows two of its values to be one thing. */
    bool settles_others;    /* Axes that only follow from its value are no factors of their own. */
    const char *remark;     /* To be said under a table in which this axis varies. */
    bool makes_cases;       /* No axis, yet it bears on which cases there are. */
    bool is_budget;         /* It may change when a plan is resumed. */
    bool divides_operands;  /* A flag whose place among them matters. */
    const char *setting;    /* The key under which it is saved, if it bears on what is measured. */
    const char *value_name; /* For --help, unless its kind or its name says what the value is. */
    const char *help;
};

/* Lists of options end with NULL. */
const struct option_spec *option_find(const struct option_spec *const *options, const char *name);
/* What goes before its name on a command line: one dash only if the name is its letter. */
const char *option_dashes(const struct option_spec *option);
/* A new array of the words that the option takes. */
json_t *option_words(const struct option_spec *option);
/* All that it takes, in prose. The caller frees it. */
char *option_accepts(const struct option_spec *option);

/* The default as a user would type it, or NULL. */
const char *option_fallback(const struct option_spec *option);
/* A new value, or NULL with a message that names the option and what it accepts. */
json_t *option_value(const struct option_spec *option, const char *text, struct error *error);
/* A new value; null if there is no default. */
json_t *option_default(const struct option_spec *option);
/* Appends the values of a list such as "1,4..8,32..1024x2" to an array. */
bool option_list(const struct option_spec *option, const char *text, json_t *values,
                 struct error *error);
/* A new text if a valid list could have been meant as one number, as 8,192 could; or NULL. */
char *option_doubt(const struct option_spec *option, const char *text);

#endif
