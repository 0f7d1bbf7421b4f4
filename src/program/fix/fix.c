#include "program/fix/fix.h"

#include "base/bare/quantity.h"
#include "base/record.h"
#include "base/text.h"
#include "child/environment.h"
#include "inside/shared/variables.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

static void pass_on(const json_t *given, const char *option, const char *variable,
                    json_t *variables)
{
    if (record_has(given, option)) {
        char *value = value_text(json_object_get(given, option));
        environment_set(variables, variable, value);
        free(value);
    }
}

static bool is_recycling(void)
{
    char word[VARIABLE_MOST];
    return !variable_read(RECYCLE_WHETHER, word) || strcmp(quantity_answer(word), "no") != 0;
}

/* It is inherited through fork and exec, and no variable can do the same. */
static bool refuse_huge_pages(const json_t *given, struct error *error)
{
    if (!record_is(given, "thp", "no"))
        return true;
    if (record_flag(given, "print-env"))
        return MISUSE(error,
                      "--print-env cannot do what --thp no does; put fix before the program");
    return prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0 ||
           FAIL(error, "--thp no: the kernel refuses: %s", strerror(errno));
}

bool fix_setup(const json_t *given, struct fix_setup *setup, struct error *error)
{
    json_t *variables = setup->variables = json_object();
    pass_on(given, "when", FIX_WHEN, variables);
    pass_on(given, "huge", FIX_HUGE, variables);
    pass_on(given, "prefault", FIX_PREFAULT, variables);
    pass_on(given, "min-size", FIX_MIN_BYTES, variables);
    pass_on(given, "verbose", FIX_VERBOSE, variables);
    pass_on(given, "recycle", RECYCLE_WHETHER, variables);
    pass_on(given, "headroom", RECYCLE_HEADROOM, variables);
    pass_on(given, "clear", RECYCLE_CLEAR, variables);
    /* Here too, so that the libraries' own readers can be asked what they mean. */
    environment_apply(variables);
    const struct fix_policy policy = fix_policy_read(FIX_CERTAIN);
    /* Inside a trace, the hooks would otherwise only watch. */
    if (!variable_read(FIX_WHEN, (char[VARIABLE_MOST]){0}))
        environment_set(variables, FIX_WHEN, fix_when_name(policy.when));
    const bool recycling = setup->recycling = is_recycling();
    setup->verbose = policy.verbose;
    setup->does_nothing = !recycling && policy.held_back;
    if (!recycling && (record_has(given, "headroom") || record_has(given, "clear")))
        return MISUSE(error, "--headroom and --clear are for recycling, which is off");
    return environment_preload_module(variables, PRELOAD_LIBRARY, error) &&
           (!recycling || environment_preload_module(variables, RECYCLE_LIBRARY, error)) &&
           refuse_huge_pages(given, error);
}

static const char *why_nothing_was_recycled(const struct tally *counts)
{
    switch (atomic_load(&counts->abstention)) {
    case ABSTAINED_AS_TOLD:
        return "recycling is off";
    case ABSTAINED_SANITIZER:
        return "a sanitizer has to see every free";
    case ABSTAINED_OTHER_ALLOCATOR:
        return "the program's malloc is not glibc's";
    case ABSTAINED_STRICT_OVERCOMMIT:
        return "under strict overcommit, kept memory could make another process fail";
    case ABSTAINED_CALL_REFUSED:
        return "the kernel refused a call that the bound on memory needs";
    case DID_NOT_ABSTAIN:
        break;
    }
    if (counts->sparse_blocks > counts->kept_blocks + counts->unkept_blocks)
        return "most large blocks were hardly written";
    if (counts->unkept_blocks > counts->kept_blocks)
        return "the headroom or a limit left no room";
    return counts->kept_blocks ? "no kept block fitted a later request"
                               : "no memory that malloc gave back was wanted again";
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

char *fix_summary(const struct tally *counts, bool recycling)
{
    if (!counts->program_counts.loaded)
        return text_copy("did nothing: the program did not load the libraries, so it is probably "
                         "static, set-user-ID, or built for another libc");
    char *text = NULL;
    if (counts->recycled_blocks)
        text_add(&text, "", "recycled %s in %" PRIu64 " block%s",
                 text_size((double)counts->recycled_bytes).text, counts->recycled_blocks,
                 plural(counts->recycled_blocks));
    if (counts->small_bytes)
        text_add(&text, " and ", "%s%s in small blocks", text ? "" : "recycled ",
                 text_size((double)counts->small_bytes).text);
    if (!text)
        text_add(&text, "", "recycled nothing, as %s",
                 recycling ? why_nothing_was_recycled(counts) : "recycling is off");
    if (counts->huge_bytes)
        text_add(&text, "; ", "put %s in huge pages", text_size((double)counts->huge_bytes).text);
    if (counts->prepared_outputs)
        text_add(&text, "; ", "prefaulted %" PRIu64 " BLAS output%s", counts->prepared_outputs,
                 plural(counts->prepared_outputs));
    else
        text_add(&text, "; ", "prefaulted nothing, as %s",
                 counts->large_outputs ? "no BLAS output called for it"
                                       : "no large BLAS call was seen");
    return text;
}
