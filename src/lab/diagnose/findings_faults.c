/* The findings on whether faults matter, and on how often each page faults. */
#include "base/text.h"
#include "lab/diagnose/finding.h"

#include <math.h>

static bool detect_not_faults(const struct evidence *evidence, struct finding *finding)
{
    const enum fault_cost cost = evidence_fault_cost(evidence);
    const struct reading *given = evidence->of[ROLE_GIVEN];
    finding_count(finding, "faults", given->faults);
    finding_count(finding, "pages", given->pages);
    if (cost == FAULTS_ABSENT) {
        finding_say(finding,
                    "A call takes %s faults for %.0f pages: the output is resident already.",
                    text_number(given->faults).text, given->pages);
        if (!given->resident)
            finding_say(finding, "The allocator recycles a block of this size; a program that "
                                 "keeps its results would still fault, as with --alloc mmap.");
    } else {
        const double timed = evidence_slowdown(evidence, ROLE_GIVEN, ROLE_RESIDENT).high - 1;
        const double bound = evidence_fault_bound(evidence);
        const bool by_counts = bound <= evidence->margin;
        const double most = 100 * (by_counts ? bound : timed);
        finding_count(finding, "slowdown_at_most_percent", most);
        finding_say(finding, "A call takes %s faults, and %sthey slow it by at most %.1f%%.",
                    text_number(given->faults).text,
                    by_counts ? "at the price of a fault on this machine " : "", fmax(0, most));
    }
    finding_say(finding,
                "Next: gemmfault trace on the real program, or a sweep over -t and --blas.");
    return cost == FAULTS_ABSENT || cost == FAULTS_CHEAP;
}

const struct finding_rule finding_not_faults = {
    .code = "not-faults", .leads = true, .detect = detect_not_faults};

static bool detect_inconclusive(const struct evidence *evidence, struct finding *finding)
{
    const struct reading *resident = evidence->of[ROLE_RESIDENT];
    const struct interval slowdown = evidence_slowdown(evidence, ROLE_GIVEN, ROLE_RESIDENT);
    finding_count(finding, "faults", evidence->of[ROLE_GIVEN]->faults);
    finding_count(finding, "slowdown_low", slowdown.low);
    finding_count(finding, "slowdown_high", slowdown.high);
    finding_say(finding, "A call takes %s faults,",
                text_number(evidence->of[ROLE_GIVEN]->faults).text);
    if (!resident->ran)
        finding_say(finding, "but the control on resident memory did not run. Next: %s.",
                    evidence->plan->settings.strict_limit &&
                            role_find(evidence->plan, ROLE_RESIDENT) == NO_CASE
                        ? "a longer --time-limit"
                        : "run with -F, to see why");
    else if (isnan(slowdown.low))
        finding_say(finding, "but fewer than six trials cannot tell what they cost. Next: %s.",
                    evidence->plan->settings.screens ? "a longer --time-limit" : "more --trials");
    else
        finding_say(finding,
                    "but noise hides what they cost: it is %s to %s times as slow as on resident "
                    "memory. Next: a longer --time-limit, more -r, or a quieter machine.",
                    text_number(slowdown.low).text, text_number(slowdown.high).text);
    return evidence_fault_cost(evidence) == FAULTS_UNCLEAR;
}

const struct finding_rule finding_inconclusive = {
    .code = "inconclusive", .leads = true, .detect = detect_inconclusive};

static bool detect_first_touch(const struct evidence *evidence, struct finding *finding)
{
    if (evidence_fault_cost(evidence) != FAULTS_COSTLY)
        return false;
    /* The cost of another mechanism is left out: the rest is that of a prefaulted call. */
    const struct reading *prefaulted = evidence_prefaulted(evidence);
    const struct reading *resident = evidence->of[ROLE_RESIDENT];
    const bool shared = evidence_cost(evidence, evidence->of[ROLE_GIVEN], prefaulted).low > 0 &&
                        (finding_holds(&finding_page_race, evidence) ||
                         finding_holds(&finding_read_then_write, evidence));
    const struct reading *once = shared ? prefaulted : evidence->of[ROLE_GIVEN];
    finding_cost(finding, evidence, once, resident,
                 shared ? "the time that is still lost after a prefault"
                        : "the time that resident memory saves");
    finding_count(finding, "faults", once->faults);
    finding_count(finding, "pages", once->pages);
    finding_count(finding, "resident_faults", resident->faults);
    finding_say(finding,
                "The kernel finds and clears each page of C at its first use: %s faults a call, "
                "against %s when resident.",
                text_number(once->faults).text, text_number(resident->faults).text);
    return true;
}

const struct finding_rule finding_first_touch = {.code = "first-touch",
                                                 .detect = detect_first_touch};

/* One thread's count repeats almost exactly, so a tenth more is no accident. */
#define EXCESS_LEAST 0.1

static void add_control(const struct evidence *evidence, struct finding *finding)
{
    const double shared = evidence->of[ROLE_SHARED_PAGES]->faults;
    const double own = evidence->of[ROLE_OWN_PAGES]->faults;
    finding_count(finding, "shared_pages_faults", shared);
    finding_count(finding, "own_pages_faults", own);
    const bool confirmed = shared > (1 + EXCESS_LEAST) * own;
    finding_flag(finding, "confirmed", isnan(shared + own) ? (double)NAN : (double)confirmed);
    if (isnan(shared + own))
        finding_say(finding, "Unconfirmed: the control without a BLAS did not run.");
    else
        finding_say(finding, "%s without a BLAS: %s faults on shared pages, %s on their own.",
                    confirmed ? "Confirmed" : "NOT confirmed", text_number(shared).text,
                    text_number(own).text);
}

static bool detect_page_race(const struct evidence *evidence, struct finding *finding)
{
    const struct reading *given = evidence->of[ROLE_GIVEN];
    const struct reading *alone = evidence_one_thread(evidence);
    if (!alone->ran || alone == given || given->prefault ||
        evidence_fault_cost(evidence) == FAULTS_ABSENT)
        return false;
    /* Fewer huge pages, or the faults of thread stacks and NUMA balancing, would also add some. */
    if (!(fabs(given->huge_share - alone->huge_share) <= 0.1))
        return false;
    const double background = evidence_background(evidence);
    const double from_page_size =
        fmax(0, reading_first_touches(given) - reading_first_touches(alone));
    const double many = given->faults;
    const double one = alone->faults;
    const double excess =
        many - one - background - from_page_size * (given->shape.beta == 0 ? 1 : 2);
    if (!(excess >= fmax(0.5, EXCESS_LEAST * one)))
        return false;
    finding_count(finding, "faults", many);
    finding_count(finding, "one_thread_faults", one);
    finding_count(finding, "threads", given->threads);
    finding_say(
        finding,
        "Threads fault the same page at once: %s faults a call with %.0f threads, %s with one.",
        text_number(many).text, given->threads, text_number(one).text);
    add_control(evidence, finding);
    if (finding_holds(&finding_read_then_write, evidence))
        finding_say(finding, "Its cost cannot be told apart from that of read-then-write.");
    else if (!finding_cost(finding, evidence, given, evidence_prefaulted(evidence),
                           "the time that a prefault saves"))
        finding_say(finding, "Avoiding the race is not shown to save time.");
    return true;
}

const struct finding_rule finding_page_race = {.code = "page-race", .detect = detect_page_race};

/* The senders' waiting, shared among the threads. What the interrupted ones lose is not in it. */
static void estimate_shootdowns(const struct evidence *evidence, struct finding *finding)
{
    const struct reading *crowd = evidence->of[ROLE_SHOOTDOWN];
    const struct interval each =
        plan_difference(evidence->plan, crowd->index, evidence->of[ROLE_NO_SHOOTDOWN]->index, "us");
    const double shootdowns = evidence->of[ROLE_GIVEN]->tlb_ipis / crowd->tlb_ipis;
    const double ms = shootdowns * each.middle / 1e3 / (crowd->busy + 1);
    const bool known = each.middle > 0 && crowd->tlb_ipis > 0.5 && isfinite(ms);
    finding_count(finding, "shootdown_us", known ? each.middle : (double)NAN);
    finding_count(finding, "estimated_shootdown_ms", known ? ms : (double)NAN);
    if (known)
        finding_say(finding,
                    "Estimate: %s shootdowns of %s us each, shared among %.0f threads, are about "
                    "%s ms a call.",
                    text_number(shootdowns).text, text_number(each.middle).text, crowd->busy + 1,
                    text_number(ms).text);
}

static bool detect_read_then_write(const struct evidence *evidence, struct finding *finding)
{
    const struct reading *given = evidence->of[ROLE_GIVEN];
    /* One thread, so that a race cannot pass for the second fault. */
    const struct reading *alone = evidence_one_thread(evidence);
    const struct reading *written = evidence->of[ROLE_TOUCH];
    const double twice = alone->faults;
    /* The prefault covers all of C, and a triangle has about half a page more than half of each
     * line. */
    const double line_faults = written->faults / (double)given->shape.n;
    const double share =
        routine_writes_triangle(given->shape.routine) ? fmin(1, 0.5 + 0.5 / line_faults) : 1;
    const double once = share * (written->faults - evidence_background(evidence));
    if (given->shape.beta == 0 || evidence_fault_cost(evidence) == FAULTS_ABSENT ||
        !(twice >= 1.5 * once))
        return false;
    const double interrupts = given->tlb_ipis;
    finding_count(finding, "faults", given->faults);
    finding_count(finding, "one_thread_faults", twice);
    finding_count(finding, "written_first_faults", written->faults);
    finding_count(finding, "tlb_ipis", interrupts);
    finding_say(finding,
                "With beta %g, C is read before it is written, and pages fault twice: %s faults on "
                "one thread, %s if written first.",
                given->shape.beta, text_number(twice).text,
                text_number(share * written->faults).text);
    if (isnan(interrupts))
        finding_say(finding, "TLB shootdowns cannot be counted here.");
    else
        finding_say(finding, "%s TLB interrupts a call.", text_number(interrupts).text);
    finding_cost(finding, evidence, given, evidence_prefaulted(evidence),
                 "the time that a prefault saves");
    estimate_shootdowns(evidence, finding);
    return true;
}

const struct finding_rule finding_read_then_write = {.code = "read-then-write",
                                                     .detect = detect_read_then_write};
