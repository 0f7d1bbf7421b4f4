#include "inside/shared/variables.h"

#include "base/bare/quantity.h"
#include "sys/bare/mapping.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

bool variable_read(const char *name, char word[static VARIABLE_MOST])
{
    const char *value = getenv(name);
    size_t length = 0;
    for (; value && *value && length + 1 < VARIABLE_MOST; value++)
        if (!strchr(" \t\r\n", *value))
            word[length++] = (char)(*value >= 'A' && *value <= 'Z' ? *value | ' ' : *value);
    word[length] = '\0';
    return length > 0;
}

const char *fix_when_name(enum fix_when when)
{
    static const char *const names[] = {
        [FIX_OFF] = "off", [FIX_CERTAIN] = "certain", [FIX_ALWAYS] = "always"};
    return names[when];
}

static void reject(struct fix_policy *policy, const char *name, const char *accepted)
{
    policy->invalid = name;
    policy->accepted = accepted;
}

/* Returns whether a variable chose any of it. */
static bool read_method(struct fix_policy *policy)
{
    char word[VARIABLE_MOST];
    const bool advice_chosen = variable_read(FIX_HUGE, word);
    if (!advice_chosen || strcmp(quantity_answer(word), "yes") == 0)
        policy->advice = MADV_HUGEPAGE;
    else if (strcmp(quantity_answer(word), "no") == 0)
        policy->advice = MADV_NOHUGEPAGE;
    else if (strcmp(word, "system") != 0)
        reject(policy, FIX_HUGE, "yes, no or system");

    const bool prefault_chosen = variable_read(FIX_PREFAULT, word);
    policy->prefault = prefault_chosen ? prefault_find(word) : &prefault_parallel;
    if (!policy->prefault || !policy->prefault->keeps_contents)
        reject(policy, FIX_PREFAULT, "none, touch, populate or parallel");
    policy->collapses = !advice_chosen && policy->prefault && policy->prefault->apply;
    policy->advice = policy->collapses ? 0 : policy->advice;
    return advice_chosen || prefault_chosen;
}

static void read_least_bytes(struct fix_policy *policy)
{
    char word[VARIABLE_MOST];
    policy->least_bytes = variable_read(FIX_MIN_BYTES, word) ? quantity_read(word, QUANTITY_BYTES)
                                                             : FIX_MIN_MIB_DEFAULT * 0x1p20;
    if (!(policy->least_bytes >= 0))
        reject(policy, FIX_MIN_BYTES, "a size such as 4096 or 2M");
}

static void read_when(struct fix_policy *policy)
{
    char word[VARIABLE_MOST];
    if (!variable_read(FIX_WHEN, word))
        return;
    for (policy->when = FIX_ALWAYS; policy->when > FIX_OFF; policy->when--)
        if (strcmp(word, fix_when_name(policy->when)) == 0)
            return;
    if (strcmp(quantity_answer(word), "no") != 0)
        reject(policy, FIX_WHEN, "certain, always or off");
}

struct fix_policy fix_policy_read(enum fix_when unasked)
{
    char word[VARIABLE_MOST];
    struct fix_policy policy = {.verbose = variable_read(FIX_VERBOSE, word) &&
                                           strcmp(quantity_answer(word), "no") != 0};
    const bool method_chosen = read_method(&policy);
    policy.when = method_chosen ? FIX_ALWAYS : unasked;
    read_least_bytes(&policy);
    read_when(&policy);
    /* On several nodes the first touch decides where a page lives, which is the program's affair.
     */
    policy.held_back = policy.when == FIX_CERTAIN && memory_spans_nodes() && threads_span_nodes();
    return policy;
}

bool path_is_ours(const char *path)
{
    const char *slash = strrchr(path, '/');
    return strncmp(slash ? slash + 1 : path, "libgemmfault", strlen("libgemmfault")) == 0;
}
