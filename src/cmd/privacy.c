#include "cmd/destination.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "program/run/run.h"

#include <stdlib.h>
#include <string.h>

#define LEFT_OUT "..."
/* What ends a path in a sentence, a command or a list. */
#define BOUNDS " \t\n'\"`=:;,()[]"

static void strip_commands(json_t *header)
{
    json_t *program = record_get(header, "program");
    json_t *words = json_pack("[ss]", "gemmfault", record_text(header, "command"));
    json_array_append_new(words, json_string(LEFT_OUT));
    if (json_array_size(program) > 1) {
        program = json_pack("[Os]", json_array_get(program, 0), LEFT_OUT);
        record_give(header, "program", program);
    }
    if (json_array_size(program)) {
        json_array_append_new(words, json_string("--"));
        json_array_extend(words, program);
    }
    record_give(header, "invocation", words);
}

/* It follows the way in which the program ended; see child_failure_text(). */
static void strip_last_words(char *reason)
{
    char *ending = strstr(reason, " exited with status ");
    char *signal = strstr(reason, " was killed by signal ");
    ending = !ending || (signal && signal < ending) ? signal : ending;
    char *words = ending ? strstr(ending, ": ") : NULL;
    if (words)
        *words = '\0';
}

/* Ranks can still be seen to share a host. */
void privacy_strip_profile(struct profile *profile)
{
    json_object_del(record_get(profile->header, "machine"), "host");
    strip_commands(profile->header);
    json_t *numbers = json_object();
    for (size_t i = 0; i < profile->run_count; i++) {
        const char **host = &profile->runs[i]->host;
        if (**host && !json_object_get(numbers, *host))
            json_object_set_new(numbers, *host,
                                json_sprintf("host-%zu", json_object_size(numbers) + 1));
        *host = profile_text(profile, value_string(json_object_get(numbers, *host)));
    }
    json_decref(numbers);
}

void privacy_strip_plan(struct plan *plan)
{
    json_object_del(record_get(plan->header, "machine"), "host");
    if (plan->experiment != &experiment_program)
        return;
    strip_commands(plan->header);
    const char **shell_lines[] = {&plan->settings.prepare, &plan->settings.check};
    for (size_t i = 0; i < LENGTH(shell_lines); i++)
        *shell_lines[i] = *shell_lines[i] ? LEFT_OUT : NULL;
    for (struct plan_case *item = plan->cases; item < plan->cases + plan->count; item++) {
        if (item->reason)
            strip_last_words(item->reason);
        if (item->setback)
            strip_last_words(item->setback);
    }
}

void privacy_strip_host(struct page *page)
{
    json_t *machine = json_copy(record_get(page->result, "machine"));
    json_object_del(machine, "host");
    if (machine)
        record_give(page->result, "machine", machine);
}

/* How much of a path is a home folder: this user's, or one of another machine. */
static size_t home_length(const char *path, size_t length)
{
    const char *const known[] = {getenv("HOME"), "/root"};
    for (size_t i = 0; i < LENGTH(known); i++) {
        size_t own = known[i] ? strlen(known[i]) : 0;
        own -= own && known[i][own - 1] == '/';
        if (own && strncmp(path, known[i], own) == 0 && (path[own] == '/' || own >= length))
            return own;
    }
    static const char *const parents[] = {"/home/", "/users/", "/Users/"};
    for (size_t i = 0; i < LENGTH(parents); i++) {
        const char *parent = memmem(path, length, parents[i], strlen(parents[i]));
        const char *name = parent ? parent + strlen(parents[i]) : NULL;
        if (name)
            return (size_t)(name - path) + strcspn(name, "/" BOUNDS);
    }
    return 0;
}

/* The caller frees it. */
static char *without_homes(const char *text)
{
    char *clean = heap_array(strlen(text) + 1, 1);
    char *end = clean;
    for (bool at_bound = true; *text;) {
        const size_t home = at_bound && *text == '/' ? home_length(text, strcspn(text, BOUNDS)) : 0;
        at_bound = strchr(BOUNDS, *text) != NULL;
        *end++ = (char)(home ? '~' : *text);
        text += home ? home : 1;
    }
    return clean;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void strip_value(json_t *value)
{
    if (strchr(value_string(value), '/')) {
        char *clean = without_homes(value_string(value));
        json_string_set(value, clean);
        free(clean);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        strip_value(json_array_get(value, i));
    const char *key;
    json_t *member;
    json_t *members = json_is_object(value) ? json_object() : NULL;
    /* The keys of a pivot hold the values of axes. */
    json_object_foreach (value, key, member) {
        strip_value(member);
        char *clean = without_homes(key);
        json_object_set(members, clean, member);
        free(clean);
    }
    json_object_clear(value);
    json_object_update_new(value, members);
}

static void strip_text(char **text)
{
    char *clean = *text ? without_homes(*text) : NULL;
    free(*text);
    *text = clean;
}

void privacy_strip_homes(struct page *page)
{
    json_t *const values[] = {page->result,        page->blocks,    page->columns,
                              page->plot.captions, page->plot.rows, page->stacks};
    for (size_t i = 0; i < LENGTH(values); i++)
        strip_value(values[i]);
    strip_text(&page->title);
    strip_text(&page->plot.title);
}
