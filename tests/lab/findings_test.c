/* Findings and remedies on constructed evidence, for machines unlike this one. */
#include "../tap.h"
#include "base/record.h"
#include "base/text.h"
#include "lab/contend/contend.h"
#include "lab/diagnose/diagnosis.h"
#include "lab/gemm/gemm.h"

#include <stdlib.h>
#include <string.h>

static struct plan *plan;
static json_t *common;

/* The arguments are JSON with single quotes. */
static json_t *parse(const char *text)
{
    char *object = text_format("{%s}", text);
    for (char *at = object; (at = strchr(at, '\''));)
        *at = '"';
    json_t *record = json_loads(object, 0, NULL);
    free(object);
    return record;
}

static json_t *merged(const char *base, const char *over)
{
    json_t *record = parse(base);
    json_object_update_new(record, parse(over));
    return record;
}

static void begin(const char *machine, const char *fields)
{
    plan_free(plan);
    json_decref(common);
    json_t *described = merged(
        "'cpus_usable': 64, 'page_bytes': 4096, 'thp_bytes': 2097152, 'thp_enabled': 'madvise'",
        machine);
    plan = plan_new(&experiment_gemm, json_pack("{so}", "machine", described),
                    parse("'margin': 5, 'sequential': true"));
    common = merged("'pages': 2048, 'faults': 2048, 'huge_share': 0, 'threads_used': 64, "
                    "'compaction_stalls': 0",
                    fields);
}

/* `fields` holds axes and metrics alike. Times scatter by `noise`, differently for each case. */
static void add_noisy(enum role role, double ms, double noise, const char *fields)
{
    json_t *sample = json_copy(common);
    json_object_update_new(sample, parse(fields));
    json_t *axes = experiment_defaults(&experiment_gemm);
    json_object_update_existing(axes, sample);
    const size_t index = plan_add(plan, &experiment_gemm, axes, plan->count ? 0 : NO_CASE);
    case_restore(&plan->cases[index], json_pack("{ss}", "role", role_name(role)));
    for (size_t round = 0; round < 8; round++) {
        record_set_real(sample, "ms",
                        ms * (1 + noise * ((double)((round + 3 * index) % 8) / 3.5 - 1)));
        case_record(&plan->cases[index], round, sample);
    }
    json_decref(sample);
}

static void add(enum role role, double ms, const char *fields)
{
    add_noisy(role, ms, 0.01, fields);
}

static void add_resident(double ms)
{
    add(ROLE_RESIDENT, ms, "'start': 'resident', 'faults': 0");
}

/* `expected` has the codes in order, each with ":rank" if it has a cost. */
static void expect(const char *name, const char *expected)
{
    struct diagnosis diagnosis = diagnosis_of(plan);
    char *got = text_copy("");
    for (size_t i = 0; i < diagnosis.finding_count; i++) {
        text_add(&got, " ", "%s", diagnosis.findings[i].rule->code);
        if (diagnosis.findings[i].rank)
            text_add(&got, "", ":%zu", diagnosis.findings[i].rank);
    }
    tap_check(strcmp(got, expected) == 0, "%s: %s", name, got);
    free(got);
    diagnosis_free(&diagnosis);
}

static void expect_remedy(const char *name, enum role candidate, bool recommended)
{
    struct diagnosis diagnosis = diagnosis_of(plan);
    tap_check(remedy_candidate(&diagnosis.evidence) == candidate &&
                  diagnosis.confirmed == recommended,
              "%s", name);
    diagnosis_free(&diagnosis);
}

static void test_races(void)
{
    begin("", "'huge': 'yes', 'huge_share': 1, 'faults': 4");
    add(ROLE_GIVEN, 8, "'faults': 200");
    add_resident(1);
    add(ROLE_ONE_THREAD, 5, "'threads_used': 1");
    add(ROLE_PARALLEL, 2, "'prefault': 'parallel'");
    expect("64 threads in 4 huge pages", "page-race:1 first-touch:2");

    begin("", "'huge': 'yes', 'huge_share': 1, 'faults': 4");
    add(ROLE_GIVEN, 3, "'faults': 8");
    add_resident(1);
    add(ROLE_ONE_THREAD, 5, "'threads_used': 1");
    add(ROLE_PARALLEL, 1.99, "'prefault': 'parallel'");
    expect("equal costs are a tie", "page-race:1 first-touch:1");

    begin("", "'huge_share': 1, 'faults': 4");
    add(ROLE_GIVEN, 8, "'faults': 106, 'huge_share': 0.95");
    add_resident(1);
    add(ROLE_ONE_THREAD, 5, "'threads_used': 1");
    expect("faults from fewer huge pages are no race", "first-touch:1");

    begin("", "");
    add(ROLE_GIVEN, 8, "'faults': 2900");
    add(ROLE_RESIDENT, 1, "'start': 'resident', 'faults': 850");
    add(ROLE_ONE_THREAD, 5, "'threads_used': 1");
    expect("nor are those of NUMA balancing", "first-touch:1");

    begin("", "'beta': 1, 'huge': 'yes'");
    add(ROLE_GIVEN, 20, "'faults': 2052");
    add_resident(1);
    add(ROLE_ONE_THREAD, 9, "'threads_used': 1, 'faults': 2052");
    add(ROLE_TOUCH, 3, "'prefault': 'touch', 'faults': 4, 'huge_share': 1");
    expect("an older kernel splits the huge zero page",
           "read-then-write:1 first-touch:2 no-huge-pages");
}

static void test_confounders(void)
{
    begin("'thp_enabled': 'never'", "'huge': 'yes'");
    add(ROLE_GIVEN, 8, "");
    add_resident(1);
    expect("THP off", "first-touch:1 no-huge-pages");

    begin("'numa_nodes': 2", "");
    add(ROLE_GIVEN, 8, "'remote_share': 1, 'numa': 'node:1'");
    add_resident(7);
    add(ROLE_LOCAL_NODE, 4, "'remote_share': 0, 'numa': 'local'");
    expect("two nodes", "remote-node:1 first-touch:2");

    begin("'cpu_quota': 4", "");
    add(ROLE_GIVEN, 30, "");
    add_resident(29.8);
    add(ROLE_FITTING_THREADS, 4, "'threads_used': 4, 'threads': 4");
    expect("64 threads under a quota of 4", "not-faults oversubscribed:1");

    for (int elsewhere = 0; elsewhere < 2; elsewhere++) {
        begin("", "'huge': 'yes', 'huge_share': 1, 'faults': 4, 'compaction_stalls': 3");
        add(ROLE_GIVEN, 30, "");
        add_resident(1);
        add(ROLE_SMALL_PAGES, 6,
            elsewhere ? "'huge': 'no'" : "'huge': 'no', 'compaction_stalls': 0");
        expect(elsewhere ? "another program's stalls" : "fragmented memory",
               elsewhere ? "first-touch:1" : "first-touch:1 compaction:2");

        begin(elsewhere ? "'virtual': false" : "'virtual': true", "");
        add(ROLE_GIVEN, 3, "");
        add_resident(2);
        add(ROLE_PRIMING, 9, "'prime': 'no'");
        expect(elsewhere ? "bare metal has no host" : "a guest with cold memory",
               elsewhere ? "first-touch:1" : "cold-host-memory:1 first-touch:2");
    }
    begin("", "");
    add_noisy(ROLE_GIVEN, 8, 0.4, "");
    add_noisy(ROLE_RESIDENT, 7, 0.4, "'start': 'resident', 'faults': 0");
    expect("noise", "inconclusive");
}

static void test_bound(const char *name, double slowdown, double price_ms, const char *expected)
{
    begin("", "'threads_used': 1, 'faults': 79, 'pages': 79");
    add_noisy(ROLE_GIVEN, 40 * slowdown, 0.2, "");
    add_noisy(ROLE_RESIDENT, 40, 0.2, "'start': 'resident', 'faults': 0");
    add(ROLE_FAULT_PRICE, price_ms, "'k': 1");
    expect(name, expected);
}

static void expect_first_advice(const char *name, enum action action)
{
    struct diagnosis diagnosis = diagnosis_of(plan);
    tap_check(diagnosis.advice_count && diagnosis.advice[0].remedy.change.action == action, "%s",
              name);
    diagnosis_free(&diagnosis);
}

static void confirm_as(enum role variant)
{
    record_set_text(plan->cases[plan->count - 1].extra, "remedy", role_name(variant));
}

static void test_advice(void)
{
    begin("'cpu_quota': 4", "");
    add(ROLE_GIVEN, 30, "");
    add_resident(25);
    add(ROLE_REUSE, 24, "'alloc': 'reuse', 'faults': 0");
    add(ROLE_CONFIRM, 4, "'threads_used': 4, 'threads': 4");
    confirm_as(ROLE_FITTING_THREADS);
    expect_first_advice("fewer threads lead where they surely gain more than reuse",
                        ACTION_THREADS);

    begin("", "'n': 15, 'm': 15, 'faults': 1, 'pages': 1");
    add(ROLE_GIVEN, 5, "");
    add_resident(1);
    add(ROLE_REUSE, 1, "'alloc': 'reuse', 'faults': 0");
    expect_first_advice("a tiny output can be reused", ACTION_REUSE);
    add(ROLE_MALLOC, 1, "'alloc': 'malloc', 'faults': 0");
    expect_first_advice("a tiny output that malloc recycles needs nothing", ACTION_NOTHING);

    begin("", "");
    add(ROLE_GIVEN, 8, "");
    add(ROLE_CONFIRM, 4, "'huge': 'yes'");
    confirm_as(ROLE_HUGE);
    expect_first_advice("huge pages are advice for C", ACTION_HUGE_PAGES);
    plan->settings.language = "numpy";
    expect_first_advice("...but not for NumPy, which asks for them itself", ACTION_NOTHING);
}

static void add_callers(enum role role, double rate)
{
    json_t *axes = experiment_defaults(&experiment_contend);
    record_set_count(axes, "callers", 16);
    const size_t index = plan_add(plan, &experiment_contend, axes, NO_CASE);
    case_restore(&plan->cases[index], json_pack("{ss}", "role", role_name(role)));
    json_t *sample = json_pack("{sf}", "calls_per_s", rate);
    for (size_t round = 0; round < 8; round++)
        case_record(&plan->cases[index], round, sample);
    json_decref(sample);
}

static void test_lock(const char *name, double threads_rate, double processes_rate,
                      const char *expected)
{
    begin("", "'faults': 0, 'start': 'resident'");
    add(ROLE_GIVEN, 1, "");
    add_callers(ROLE_CALLERS_THREADS, threads_rate);
    add_callers(ROLE_CALLERS_PROCESSES, processes_rate);
    add_callers(ROLE_ALLOCATOR_THREADS, 2e6);
    add_callers(ROLE_ALLOCATOR_PROCESSES, 3e8);
    expect(name, expected);
}

static void test_remedies(void)
{
    begin("", "");
    add(ROLE_GIVEN, 8, "");
    add_resident(2);
    add(ROLE_MEMSET, 12, "'prefault': 'memset'");
    add(ROLE_MALLOC, 2, "'alloc': 'malloc', 'faults': 0");
    add(ROLE_REUSE, 1, "'alloc': 'reuse', 'faults': 0");
    expect_remedy("neither a harm nor a recycled output is a candidate", ROLE_NONE, false);
    add(ROLE_HUGE_PARALLEL, 3.95,
        "'huge': 'yes', 'prefault': 'parallel', 'faults': 4, 'huge_share': 1");
    add(ROLE_HUGE, 4, "'huge': 'yes', 'faults': 8, 'huge_share': 1");
    expect_remedy("of two alike the simpler is, and is not recommended unconfirmed", ROLE_HUGE,
                  false);
    add_noisy(ROLE_CONFIRM, 7, 0.4, "'huge': 'yes'");
    confirm_as(ROLE_HUGE);
    expect_remedy("nor if its confirmation is unclear", ROLE_HUGE, false);
    add(ROLE_CONFIRM, 4, "'huge': 'yes'");
    confirm_as(ROLE_HUGE);
    expect_remedy("only if that shows it faster", ROLE_HUGE, true);
}

/* At that k, huge pages take `ms` in place of 8. */
static void add_point(size_t k, double ms, double noise)
{
    record_set_count(common, "k", k);
    add(ROLE_BOUNDARY_GIVEN, 8, "");
    add_noisy(ROLE_BOUNDARY, ms, noise, "'huge': 'yes'");
    plan->cases[plan->count - 1].baseline = plan->count - 2;
}

static void test_boundary(void)
{
    begin("", "");
    add(ROLE_GIVEN, 8, "");
    add(ROLE_CONFIRM, 4, "'huge': 'yes'");
    confirm_as(ROLE_HUGE);
    add(ROLE_PILOT, 8, "");
    plan->settings.boundary = "k";
    add_point(128, 5, 0.01);
    struct diagnosis diagnosis = diagnosis_of(plan);
    tap_check(diagnosis.boundary.above.unfinished &&
                  record_real(diagnosis.boundary.wanted, "k") == 512 &&
                  strstr(diagnosis.lacks, "walk along k"),
              "a walk goes up first, and one that stops early is unfinished");
    diagnosis_free(&diagnosis);
    add_point(512, 7, 0.4);
    add_point(2048, 8, 0.01);
    diagnosis = diagnosis_of(plan);
    const struct boundary *boundary = &diagnosis.boundary;
    tap_check(boundary->above.pays == 128 && boundary->above.stops == 2048 &&
                  !boundary->above.unfinished && isnan(boundary->below.stops),
              "a boundary lies between what pays and what does not, past what is unclear");
    diagnosis_free(&diagnosis);
}

/* `expected` has the action and the speedup of each piece of advice, and then words of the first.
 */
static void expect_advice(const char *name, const char *expected, const char *words)
{
    struct diagnosis diagnosis = diagnosis_of(plan);
    char *got = text_copy("");
    for (size_t i = 0; i < diagnosis.advice_count; i++) {
        const struct remedy *remedy = &diagnosis.advice[i].remedy;
        text_add(&got, " ", "%s", action_name(remedy->change.action));
        if (remedy->with->ran)
            text_add(&got, ":", "%.0f", remedy->speedup.middle);
    }
    tap_check(strcmp(got, expected) == 0 && strstr(diagnosis.advice[0].summary, words), "%s: %s",
              name, got);
    free(got);
    diagnosis_free(&diagnosis);
}

static void test_truth_of_advice(void)
{
    begin("", "'beta': 1");
    add(ROLE_GIVEN, 12, "");
    add_resident(10);
    add_noisy(ROLE_REUSE, 13, 0.3, "'alloc': 'reuse', 'beta': 0, 'faults': 0");
    expect_advice("resident memory with beta 1 does not speak for reuse with beta 0", "nothing",
                  "Change nothing");

    begin("", "");
    add(ROLE_GIVEN, 12, "");
    add_resident(3);
    add(ROLE_FIX, 3, "'alloc': 'malloc', 'preload': 'fix', 'faults': 40");
    expect_advice("fix is not set against another allocator", "nothing", "");
    add(ROLE_MALLOC, 3, "'alloc': 'malloc', 'faults': 0");
    expect_advice("...nor credited with what malloc does", "nothing", "");
    add(ROLE_MALLOC, 6, "'alloc': 'malloc'");
    expect_advice("...but with what it adds", "fix:2", "under gemmfault fix. This holds");
    add(ROLE_FIX, 3, "'alloc': 'malloc', 'preload': 'fix', 'faults': 0");
    expect_advice("...by the mechanism that acted", "fix:2", "It recycles");

    begin("", "'prefault': 'memset'");
    add(ROLE_GIVEN, 12, "");
    add_resident(3);
    add(ROLE_MAPPED, 15, "'alloc': 'mmap'");
    add(ROLE_REUSE, 3, "'alloc': 'reuse', 'prefault': 'none', 'faults': 0");
    expect_advice("reuse is set against a loop that maps its outputs", "reuse:5",
                  "reuse it; and leave out the prefault.");
    add(ROLE_CONFIRM, 2, "'huge': 'yes', 'prefault': 'none'");
    confirm_as(ROLE_HUGE);
    expect_advice("the largest figure is first, with every change in its words",
                  "huge-pages:6 reuse:5", "ask for huge pages, and leave out the prefault.");
}

/* The machine grows quiet in rounds that only the user's case still takes part in. */
static void test_cost(void)
{
    begin("", "");
    add_noisy(ROLE_GIVEN, 12, 0.4, "");
    add_noisy(ROLE_RESIDENT, 8, 0.4, "'start': 'resident', 'faults': 0");
    json_t *quiet = parse("'ms': 2, 'faults': 2048");
    for (size_t round = 8; round < 20; round++)
        case_record(&plan->cases[0], round, quiet);
    json_decref(quiet);
    struct diagnosis diagnosis = diagnosis_of(plan);
    const struct contrast cost = diagnosis.cost;
    tap_check(fabs(cost.first - 12) < 1e-9 &&
                  fabs(cost.first / cost.second - cost.ratio.middle) < 1e-9 &&
                  cost.ratio.middle > 1.1,
              "the cost is told from shared rounds, in figures that agree: %g, %g, %g", cost.first,
              cost.second, cost.ratio.middle);
    diagnosis_free(&diagnosis);
}

int main(void)
{
    test_cost();
    test_races();
    test_confounders();
    test_lock("tiny calls that queue for the library's lock", 1.4e6, 4e7,
              "not-faults allocator-lock:1");
    test_lock("processes that are no faster", 1e5, 1e5, "not-faults");
    test_lock("calls far too long for the lock to explain", 1e3, 2e3, "not-faults");
    test_remedies();
    test_boundary();
    test_advice();
    test_truth_of_advice();
    test_bound("few faults at a low price are cheap, whatever the noise", 1, 0.2, "not-faults");
    begin("", "'threads_used': 1, 'faults': 79, 'pages': 79, 'n': 200, 'm': 200, 'k': 2");
    add_noisy(ROLE_GIVEN, 40, 0.2, "");
    add(ROLE_FAULT_PRICE, 0.2, "'k': 1");
    expect("...but not in a small call that was only held up", "inconclusive");
    test_bound("...nor at a high price", 1, 2, "inconclusive");
    test_bound("...nor if the times surely say otherwise", 3, 0.2, "first-touch:1");
    plan_free(plan);
    json_decref(common);
    return tap_done();
}
