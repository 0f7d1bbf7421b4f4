#include "sys/mitigations.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "sys/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define VULNERABILITIES "/sys/devices/system/cpu/vulnerabilities"

/* The parameters are those of the kernel's Documentation/admin-guide/kernel-parameters.txt. */
const struct mitigation mitigations[] = {
    {.name = "meltdown", .vulnerabilities = "meltdown", .parameters = "pti=off"},
    {.name = "spectre_v1", .vulnerabilities = "spectre_v1", .parameters = "nospectre_v1"},
    {.name = "spectre_v2",
     .vulnerabilities = "spectre_v2",
     .parameters = "spectre_v2=off spectre_v2_user=off spectre_bhi=off"},
    {.name = "retbleed",
     .vulnerabilities = "retbleed",
     .parameters = "retbleed=off",
     .built_on = "spectre_v2"},
    {.name = "spec_rstack_overflow",
     .vulnerabilities = "spec_rstack_overflow",
     .parameters = "spec_rstack_overflow=off",
     .built_on = "spectre_v2"},
    {.name = "spec_store_bypass",
     .vulnerabilities = "spec_store_bypass",
     .parameters = "spec_store_bypass_disable=off"},
    {.name = "buffer_clearing",
     .vulnerabilities = "mds tsx_async_abort mmio_stale_data reg_file_data_sampling",
     .parameters = "mds=off tsx_async_abort=off mmio_stale_data=off reg_file_data_sampling=off"},
    {.name = "l1tf", .vulnerabilities = "l1tf", .parameters = "l1tf=off"},
    {.name = "itlb_multihit",
     .vulnerabilities = "itlb_multihit",
     .parameters = "kvm.nx_huge_pages=off"},
    {.name = "srbds", .vulnerabilities = "srbds", .parameters = "srbds=off"},
    {.name = "gather_data_sampling",
     .vulnerabilities = "gather_data_sampling",
     .parameters = "gather_data_sampling=off"},
    {.name = "indirect_target_selection",
     .vulnerabilities = "indirect_target_selection",
     .parameters = "indirect_target_selection=off",
     .built_on = "spectre_v2"},
    {.name = "tsa", .vulnerabilities = "tsa", .parameters = "tsa=off"},
    {.name = "vmscape",
     .vulnerabilities = "vmscape",
     .parameters = "vmscape=off",
     .built_on = "spectre_v2"},
    {0},
};

json_t *mitigations_read(void)
{
    json_t *states = json_object();
    json_t *names = sys_list(VULNERABILITIES, "");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = array_text(names, i);
        json_object_set_new(states, name, value_taking_text(sys_read(VULNERABILITIES "/%s", name)));
    }
    json_decref(names);
    return states;
}

static bool bears_on_results(const char *parameter)
{
    char *name = text_format("%.*s", (int)strcspn(parameter, "="), parameter);
    char *setting = text_format("%s=off", name);
    bool bears = text_among(
        name, "mitigations nopti kpti nosmt nospectre_v2 nospectre_bhb ssbd "
              "nospec_store_bypass_disable transparent_hugepage init_on_alloc init_on_free");
    for (const struct mitigation *known = mitigations; known->name; known++)
        bears =
            bears || text_among(name, known->parameters) || text_among(setting, known->parameters);
    free(setting);
    free(name);
    return bears;
}

char *mitigations_boot_parameters(void)
{
    char *line = sys_read("/proc/cmdline");
    char *kept = line ? text_copy("") : NULL;
    for (char *rest = line, *word; (word = strsep(&rest, " ")) && strcmp(word, "--") != 0;)
        if (bears_on_results(word))
            text_add(&kept, " ", "%s", word);
    free(line);
    return kept;
}

static const struct control {
    const char *name;
    unsigned long feature;
} controls[] = {{"ssb", PR_SPEC_STORE_BYPASS}, {"ib", PR_SPEC_INDIRECT_BRANCH}};

static const char *control_state(const struct control *control)
{
    const int state = prctl(PR_GET_SPECULATION_CTRL, control->feature, 0UL, 0UL, 0UL);
    if (state < 0)
        return "unknown";
    if (state == PR_SPEC_NOT_AFFECTED)
        return "not-affected";
    return (unsigned long)state & PR_SPEC_ENABLE ? "off" : "on";
}

bool speculation_restrict(const char *which, struct error *error)
{
    for (size_t i = 0; i < LENGTH(controls); i++) {
        const struct control *control = &controls[i];
        if (strcmp(which, "both") != 0 && strcmp(which, control->name) != 0)
            continue;
        const char *before = control_state(control);
        if (strcmp(before, "off") != 0)
            return UNSUPPORTED(
                error, "--mitigate %s would change nothing: the kernel reports %s as %s already",
                which, control->name, before);
        if (prctl(PR_SET_SPECULATION_CTRL, control->feature, PR_SPEC_DISABLE, 0UL, 0UL) != 0)
            return UNSUPPORTED(error,
                               "--mitigate %s: this kernel gives tasks no control of %s (%s)",
                               which, control->name, strerror(errno));
        if (strcmp(control_state(control), "on") != 0)
            return UNSUPPORTED(error, "--mitigate %s changed nothing: %s still reads as off", which,
                               control->name);
    }
    return true;
}

char *speculation_state(void)
{
    char *text = NULL;
    for (size_t i = 0; i < LENGTH(controls); i++)
        text_add(&text, " ", "%s=%s", controls[i].name, control_state(&controls[i]));
    return text;
}
