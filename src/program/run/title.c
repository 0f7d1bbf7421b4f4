#include "program/run/title.h"

#include "base/record.h"
#include "base/text.h"

#include <string.h>

char *view_program(const struct plan *plan)
{
    enum { WORDS_MOST = 4 };
    const json_t *words = record_get(plan->header, "program");
    char *text = NULL;
    for (size_t i = 0; i < json_array_size(words) && i < WORDS_MOST; i++) {
        const char *word = array_text(words, i);
        text_add(&text, " ", "%s", strrchr(word, '/') ? strrchr(word, '/') + 1 : word);
    }
    if (json_array_size(words) > WORDS_MOST)
        text_add(&text, " ", "...");
    return text;
}
