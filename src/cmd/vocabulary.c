#include "base/heap.h"
#include "base/keys.h"
#include "base/record.h"
#include "base/text.h"
#include "cmd/command.h"
#include "sys/machine.h"

#include <stdlib.h>

/* Those that no table of options, metrics, settings or machine facts has already. */
static const char *const others[] = {
    /* A saved file, and the pipe to a trial. */
    "format_version tool_version command invocation date experiment machine program cut_line",
    "plan settings axes cases extra role optional round elapsed_seconds sample reply",
    "conditions input_bytes",
    /* Any result. */
    "rows samples controls notes warnings code message invocations runs_differ_in down",
    "rules effects builds name",
    /* The conclusions and their tables. */
    "cost given_ms resident_ms slowdown findings rank cost_ms cost_rows cost_roles remedies",
    "advice library malloc_recycles change options i7_9750h_ms epyc_7402p_ms",
    "extra_mib recycles note value pays pays_from pays_to stops_below stops_above",
    "best likely runners_up plain_peak_rss_mib plain_faults batch_script",
    "needs_check verified parts most_parts holds_result files",
    "refault_seconds first_touch_seconds unexplained_seconds huge_seconds mapping_seconds",
    "sparse torch cpython arrow polars duckdb",
    "summary runs call_seconds call_share call_faults run_seconds run_faults outside_faults",
    "sites ranks stack file line function object own startup cost_seconds saving_seconds",
    "job_seconds refault_share startup_share explained_share unexplained_share",
    "site refaults first_touches other_faults fresh",
    "source side sides unmatched missing_from differences row_id",
    "faults_per_huge_page memset_speedup prefault_speedup",
    "crossovers libraries feature call share total_ms mean_us min_us max_us sd_us",
    /* A trace. */
    "shape measured routine batch total_seconds calls fresh_calls total_faults ambiguous_calls",
    "huge_samples huge_share caller output_site frames row_ids unseen_routines",
    "blocks bytes_min bytes_max faulted_bytes refaulted_bytes",
    "processes pid parent start_seconds end_seconds peak_bytes in_workers",
    "timeline from_seconds to_seconds busy_seconds major_faults resident_bytes",
    "saving_low_seconds saving_high_seconds complete allocator setup_seconds file_seconds",
    "regions entries baseline_faulted_bytes baseline_refaulted_bytes",
    "callee package faulted_mib refaulted_mib peak_mib resident_mib cpu_seconds",
    /* The blocks of a page. */
    "heading text close facts label concludes folded keys items remark series names values flame",
    "stacks weight",
};

static void declare_columns(const struct experiment *experiment)
{
    json_t *columns = experiment_columns(experiment);
    for (size_t i = 0; i < json_array_size(columns); i++) {
        /* compare sets the first side's value beside the others. */
        char *keys = text_format("%s base_%s", array_text(columns, i), array_text(columns, i));
        keys_declare(keys);
        free(keys);
    }
    json_decref(columns);
}

void vocabulary_declare(void)
{
    for (const struct command *const *command = commands; *command; command++) {
        const struct option_spec **options = command_options(*command);
        for (size_t i = 0; options[i]; i++)
            keys_declare(options[i]->name);
        free(options);
    }
    for (const struct experiment *const *experiment = experiments; *experiment; experiment++)
        declare_columns(*experiment);
    for (size_t i = 0; settings_key(i); i++)
        keys_declare(settings_key(i));
    for (const struct machine_fact *fact = machine_facts; fact->key; fact++)
        keys_declare(fact->key);
    for (size_t i = 0; i < LENGTH(others); i++)
        keys_declare(others[i]);
}
