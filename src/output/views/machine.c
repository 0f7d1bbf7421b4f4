#include "output/views/views.h"

#include "base/record.h"
#include "base/text.h"
#include "sys/machine.h"

#include <stdlib.h>
#include <string.h>

static char *in_words(const json_t *value, bool bytes)
{
    return bytes && json_is_number(value) ? text_copy(text_size(value_real(value)).text)
                                          : cell_text(value);
}

static void view_fact(struct page *page, const json_t *machine, const struct machine_fact *fact)
{
    json_t *value = json_object_get(machine, fact->key);
    const bool bytes = strstr(fact->key, "_bytes") != NULL;
    if (!record_has(machine, fact->key) || (json_is_object(value) && !json_object_size(value))) {
        if (fact->is_limit)
            page_fact(page, fact->label, "none");
        else if (!fact->is_occasional)
            page_fact(page, fact->label, "unknown");
        return;
    }
    char *text = json_is_object(value) ? text_copy("") : in_words(value, bytes);
    const char *name;
    json_t *part;
    json_object_foreach (value, name, part) {
        char *words = in_words(part, bytes);
        if (strcmp(words, "Not affected") != 0)
            text_add(&text, strcmp(fact->key, "mitigations") == 0 ? ". " : ", ", "%s: %s", name,
                     words);
        free(words);
    }
    page_fact(page, fact->label, "%s", *text ? text : "none");
    free(text);
}

void view_machine(struct page *page, const json_t *machine)
{
    for (const struct machine_fact *fact = machine_facts; fact->key; fact++)
        view_fact(page, machine, fact);
}

void view_provenance(struct page *page)
{
    const json_t *result = page->result;
    char *title = text_format("gemmfault %s", record_text(result, "command"));
    if (page->title)
        text_add(&title, ": ", "%s", page->title);
    if (record_has(record_get(result, "machine"), "cpu"))
        text_add(&title, page->title ? ", " : " ", "on %s",
                 record_text(record_get(result, "machine"), "cpu"));
    free(page->title);
    page->title = title;
    if (record_has(result, "machine") && !page->shows_machine) {
        page_fold(page, "Machine");
        view_machine(page, record_get(result, "machine"));
    }
    page_text(page, "Measured by gemmfault %s, %s, with:", record_text(result, "tool_version"),
              record_text(result, "date"));
    const json_t *several = record_get(result, "invocations");
    char *commands = several ? text_copy("") : value_command(record_get(result, "invocation"));
    for (size_t i = 0; i < json_array_size(several); i++) {
        char *command = value_command(json_array_get(several, i));
        text_add(&commands, "\n", "%s", command);
        free(command);
    }
    page_code(page, commands);
    free(commands);
}
