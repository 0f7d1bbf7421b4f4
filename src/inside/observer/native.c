#include "inside/observer/language.h"

#include <string.h>

enum { RULES = 1021, STEPS_MOST = 128 };

static struct {
    uintptr_t address;
    struct frame_rule rule;
} rules[RULES];

void native_forget(void)
{
    memset(rules, 0, sizeof rules);
    code_ranges_forget();
    runtimes_review();
}

struct registers {
    uintptr_t pc, sp, fp;
};

static inline __attribute__((always_inline)) struct registers registers_here(void)
{
    struct registers here = {0};
#if defined __x86_64__
    __asm__ volatile("lea 0(%%rip), %0; mov %%rsp, %1; mov %%rbp, %2"
                     : "=&a"(here.pc), "=&c"(here.sp), "=&d"(here.fp));
#elif defined __aarch64__
    __asm__ volatile("adr %0, .; mov %1, sp; mov %2, x29"
                     : "=&r"(here.pc), "=&r"(here.sp), "=&r"(here.fp));
#endif
    return here;
}

static uintptr_t recover(struct saved_register saved, uintptr_t cfa, uintptr_t fp)
{
    return saved.place == LOST ? 0
                               : peek_word((saved.place == SAVED_BY_FP ? fp : cfa) +
                                           (uintptr_t)(intptr_t)saved.offset);
}

/* Leaves `pc` inside the caller's call instruction, which is on the line that made the call. */
static bool step_out(struct registers *at, const struct code_range *code)
{
    /* Julia keeps a frame pointer in all its code. */
    static const struct frame_rule by_pointer = {
        CFA_FROM_FP, 16, {SAVED_BY_CFA, -16}, {SAVED_BY_CFA, -8}};
    const size_t slot = at->pc % RULES;
    if (rules[slot].address != at->pc) {
        rules[slot].rule = code->is_julia ? by_pointer : cfi_rule_at(code->frames_index, at->pc);
        rules[slot].address = at->pc;
    }
    const struct frame_rule rule = rules[slot].rule;
    if (rule.base == CFA_UNKNOWN || rule.return_address.place == NOT_SAVED)
        return false;
    uintptr_t cfa = (rule.base == CFA_FROM_SP ? at->sp : at->fp) + (uintptr_t)(intptr_t)rule.offset;
    if (rule.base == CFA_SAVED_BY_FP)
        cfa = peek_word(cfa);
    if (cfa <= at->sp)
        return false;
    /* arm64 may keep a signature above the address. */
    const uintptr_t back = recover(rule.return_address, cfa, at->fp) & ((UINT64_C(1) << 48) - 1);
    if (rule.frame_pointer.place != NOT_SAVED)
        at->fp = recover(rule.frame_pointer, cfa, at->fp);
    at->sp = cfa;
    at->pc = back - 1;
    return back != 0;
}

/* An interpreter's frames need room. The outer native ones say what it called, so most are those.
 */
static void make_room(struct stack *stack)
{
    const size_t kept = stack->most * 5 / 12;
    const size_t inner = kept / 4;
    if (stack->depth <= kept)
        return;
    memmove(stack->frames + inner, stack->frames + stack->depth - (kept - inner),
            (kept - inner) * sizeof *stack->frames);
    stack->depth = kept;
}

__attribute__((noinline)) const struct runtime *native_frames(struct stack *stack)
{
    /* A call comes first, so that the return address is on the stack by now. */
    peek_anew();
    struct registers at = registers_here();
    const uintptr_t own = at.pc;
    const struct runtime *interpreter = runtime_of_this_thread();
    for (size_t steps = 0; steps < STEPS_MOST && (interpreter || stack->depth < stack->most);
         steps++) {
        const struct code_range *code = code_range_at(at.pc);
        if (!code || (!code->path && !code->is_julia))
            break;
        const struct runtime *met = runtime_at(at.pc);
        interpreter = met ? met : interpreter;
        if (!met && !code_range_holds(code, own))
            stack_slide(stack,
                        (struct ledger_frame){.kind = code->is_julia ? FRAME_JULIA : FRAME_NATIVE,
                                              .file = code->path,
                                              .place = at.pc - code->bias},
                        stack->most, stack->most / 2);
        if (met || !step_out(&at, code))
            break;
    }
    if (interpreter)
        make_room(stack);
    return interpreter;
}
