/* The function that a library calls before it writes C. */
#include "base/text.h"
#include "lab/diagnose/code.h"
#include "lab/diagnose/guard.h"

#include <stdlib.h>

/* An expression that is true for the calls of a rule. */
static char *test_of(const struct guard_rule *rule, const char *beta)
{
    char *text = text_format("%s && lines * line_bytes >= %.0f", beta, guard_bytes(&rule->cheap));
    if (!isnan(rule->k_most))
        text_add(&text, " ", "&& k <= %.0f", rule->k_most);
    return text;
}

char *code_guard_c(const struct guard *guard)
{
    static const char head[] =
        "void prefault_output(void *c, size_t lines, size_t line_bytes, size_t stride, size_t k,\n"
        "                     bool beta_is_zero, int threads)";
    char *tests = NULL;
    bool uses_k = false;
    for (enum beta_kind kind = BETA_NOT_ZERO; kind < BETA_KINDS; kind++) {
        const struct guard_rule *rule = &guard->rules[kind];
        char *test = rule->holds
                         ? test_of(rule, kind == BETA_ZERO ? "beta_is_zero" : "!beta_is_zero")
                         : NULL;
        if (test)
            text_add(&tests, " ||\n                      ", "(%s)", test);
        uses_k |= rule->holds && !isnan(rule->k_most);
        free(test);
    }
    char *text = code_prefault_helpers(guard_best_rule(guard)->small.with);
    text_add(&text, "\n",
             "/*\n"
             " * Call this once the arguments are checked, and only if the product will write C. "
             "That has\n"
             " * `lines` rows or columns of `line_bytes`, which start `stride` bytes apart. It "
             "changes no\n"
             " * byte of C, and where the kernel refuses, the product faults the pages in as "
             "before. So it\n"
             " * does if C has been read and never written, since mincore() calls such a page "
             "resident.\n"
             " */\n"
             "%s;\n"
             "\n"
             "%s\n"
             "{\n"
             "%s    const bool pays = %s;\n"
             "    if (!pays)\n"
             "        return;\n"
             "    const int saved_errno = errno;\n"
             "    char *middle = page_of((char *)c + lines / 2 * stride + line_bytes / 2);\n"
             "    unsigned char resident = 1;\n"
             "    if (mincore(middle, 1, &resident) == 0 && !(resident & 1))\n"
             "        populate_in_parallel((char *)c, lines, line_bytes, stride, threads);\n"
             "    errno = saved_errno;\n"
             "}",
             head, head,
             uses_k ? "" : "    (void)k; /* It paid at each one that was measured. */\n", tests);
    free(tests);
    return text;
}
