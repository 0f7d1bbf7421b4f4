#include "inside/observer/code.h"

#include <string.h>

#ifdef __aarch64__
enum { REGISTER_FP = 29, REGISTER_SP = 31 };
#else
enum { REGISTER_FP = 6, REGISTER_SP = 7 };
#endif

/* The numbers are those of DWARF 5, section 7.24, and of the Linux Standard Base. */
enum {
    OP_NOP = 0x00,
    OP_ADVANCE_1 = 0x02,
    OP_ADVANCE_2 = 0x03,
    OP_ADVANCE_4 = 0x04,
    OP_OFFSET_EXTENDED = 0x05,
    OP_RESTORE_EXTENDED = 0x06,
    OP_UNDEFINED = 0x07,
    OP_SAME_VALUE = 0x08,
    OP_REGISTER = 0x09,
    OP_REMEMBER = 0x0a,
    OP_RECALL = 0x0b,
    OP_CFA = 0x0c,
    OP_CFA_REGISTER = 0x0d,
    OP_CFA_OFFSET = 0x0e,
    OP_CFA_EXPRESSION = 0x0f,
    OP_EXPRESSION = 0x10,
    OP_OFFSET_SIGNED = 0x11,
    OP_SIGN_RETURN = 0x2d,
    OP_ARGUMENTS_SIZE = 0x2e,
    /* These carry an operand in their low six bits. */
    OP_ADVANCE = 0x40,
    OP_OFFSET = 0x80,
    OP_RESTORE = 0xc0,
};
enum {
    EXPRESSION_DEREFERENCE = 0x06,
    EXPRESSION_REGISTER_0 = 0x70,
    INDEX_SIGNATURE = 0x3b031b01,
    REMEMBERED_MOST = 4
};

/* Past its end it reads as zeroes. */
struct bytes {
    const uint8_t *at, *end;
};

static uint64_t take(struct bytes *from, size_t count)
{
    uint64_t value = 0;
    for (size_t i = 0; i < count && from->at < from->end; i++)
        value |= (uint64_t)*from->at++ << 8 * i;
    return value;
}

static int64_t take_leb(struct bytes *from, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint64_t byte;
    do {
        byte = take(from, 1);
        value |= (byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 28);
    return is_signed && byte & 0x40 ? (int64_t)value - ((int64_t)1 << shift) : (int64_t)value;
}

static struct bytes take_block(struct bytes *from)
{
    const int64_t length = take_leb(from, false);
    const struct bytes block = {from->at,
                                length < from->end - from->at ? from->at + length : from->end};
    from->at = block.end;
    return block;
}

static struct bytes entry_at(uintptr_t address)
{
    const uint32_t length = (uint32_t)peek_word(address);
    const uint8_t *start = peek(address + sizeof length, length);
    return (struct bytes){start, start ? start + length : NULL};
}

struct machine {
    int64_t code_factor, data_factor, return_register;
    uintptr_t location, target;
    struct frame_rule rule, initial, remembered[REMEMBERED_MOST];
    size_t remembered_count;
};

static void save(struct machine *machine, int64_t number, enum saved_place place, int64_t offset)
{
    const struct saved_register saved = {place, (int32_t)offset};
    if (number == REGISTER_FP)
        machine->rule.frame_pointer = saved;
    else if (number == machine->return_register)
        machine->rule.return_address = saved;
}

static void restore(struct machine *machine, int64_t number)
{
    const struct saved_register saved =
        number == REGISTER_FP ? machine->initial.frame_pointer : machine->initial.return_address;
    save(machine, number, saved.place, saved.offset);
}

static enum cfa_base base_of(int64_t number)
{
    if (number == REGISTER_SP)
        return CFA_FROM_SP;
    return number == REGISTER_FP ? CFA_FROM_FP : CFA_UNKNOWN;
}

/* GCC writes these for a frame that it realigns: the frame pointer, an offset, and perhaps a load.
 */
static bool is_by_fp(struct bytes expression, bool loaded, int64_t *offset)
{
    const bool from_fp = take(&expression, 1) == EXPRESSION_REGISTER_0 + REGISTER_FP;
    *offset = take_leb(&expression, true);
    return from_fp && (!loaded || take(&expression, 1) == EXPRESSION_DEREFERENCE) &&
           expression.at == expression.end;
}

/* An instruction whose first operand is a register. False if it is not understood. */
static bool apply_to_register(struct machine *machine, uint64_t op, int64_t number,
                              struct bytes *from)
{
    int64_t offset;
    switch (op) {
    case OP_OFFSET:
    case OP_OFFSET_EXTENDED:
    case OP_OFFSET_SIGNED:
        save(machine, number, SAVED_BY_CFA,
             take_leb(from, op == OP_OFFSET_SIGNED) * machine->data_factor);
        return true;
    case OP_RESTORE:
    case OP_RESTORE_EXTENDED:
        restore(machine, number);
        return true;
    case OP_SAME_VALUE:
    case OP_UNDEFINED:
        save(machine, number, op == OP_UNDEFINED ? LOST : NOT_SAVED, 0);
        return true;
    case OP_REGISTER:
        save(machine, number, LOST, take_leb(from, false));
        return true;
    case OP_EXPRESSION: {
        const bool known = is_by_fp(take_block(from), false, &offset);
        save(machine, number, known ? SAVED_BY_FP : LOST, offset);
        return true;
    }
    case OP_CFA:
        machine->rule.offset = (int32_t)take_leb(from, false);
        machine->rule.base = base_of(number);
        return true;
    case OP_CFA_REGISTER:
        machine->rule.base = base_of(number);
        return true;
    default:
        return false;
    }
}

static bool apply(struct machine *machine, struct bytes *from)
{
    const uint64_t byte = take(from, 1);
    const uint64_t op = byte & 0xc0 ? byte & 0xc0 : byte;
    int64_t offset;
    switch (op) {
    case OP_ADVANCE:
        machine->location += (byte & 0x3f) * (uint64_t)machine->code_factor;
        return true;
    case OP_ADVANCE_1:
    case OP_ADVANCE_2:
    case OP_ADVANCE_4:
        machine->location +=
            take(from, (size_t)1 << (op - OP_ADVANCE_1)) * (uint64_t)machine->code_factor;
        return true;
    case OP_OFFSET:
    case OP_RESTORE:
        return apply_to_register(machine, op, (int64_t)(byte & 0x3f), from);
    case OP_CFA_OFFSET:
        machine->rule.offset = (int32_t)take_leb(from, false);
        return true;
    case OP_CFA_EXPRESSION:
        machine->rule.base =
            is_by_fp(take_block(from), true, &offset) ? CFA_SAVED_BY_FP : CFA_UNKNOWN;
        machine->rule.offset = (int32_t)offset;
        return true;
    case OP_REMEMBER:
        if (machine->remembered_count == REMEMBERED_MOST)
            return false;
        machine->remembered[machine->remembered_count++] = machine->rule;
        return true;
    case OP_RECALL:
        if (!machine->remembered_count)
            return false;
        machine->rule = machine->remembered[--machine->remembered_count];
        return true;
    case OP_ARGUMENTS_SIZE:
        take_leb(from, false);
        return true;
    case OP_NOP:
    case OP_SIGN_RETURN:
        return true;
    default:
        return apply_to_register(machine, op, take_leb(from, false), from);
    }
}

static bool run(struct machine *machine, struct bytes program)
{
    while (program.at < program.end && machine->location <= machine->target)
        if (!apply(machine, &program))
            return false;
    return true;
}

/* The part that several functions share. Only one with augmentation data is known. */
static bool start_from_common(struct machine *machine, struct bytes common)
{
    if (take(&common, 4) != 0 || !take(&common, 1) || take(&common, 1) != 'z')
        return false;
    while (take(&common, 1))
        continue;
    machine->code_factor = take_leb(&common, false);
    machine->data_factor = take_leb(&common, true);
    machine->return_register = take_leb(&common, false);
    take_block(&common);
    const bool understood = run(machine, common);
    machine->initial = machine->rule;
    return understood;
}

/* The index has a function's start and its entry, as 32-bit distances from itself, in order. */
static uintptr_t index_word(uintptr_t index, size_t entry, size_t which)
{
    const void *from = peek(index + 12 + 8 * entry + 4 * which, 4);
    int32_t distance = 0;
    if (from)
        memcpy(&distance, from, sizeof distance);
    return index + (uintptr_t)(intptr_t)distance;
}

struct frame_rule cfi_rule_at(uintptr_t index, uintptr_t address)
{
    const struct frame_rule unknown = {.base = CFA_UNKNOWN};
    if ((uint32_t)peek_word(index) != INDEX_SIGNATURE)
        return unknown;
    size_t low = 0;
    for (size_t high = (uint32_t)peek_word(index + 8); high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        *(index_word(index, middle, 0) <= address ? &low : &high) = middle;
    }
    struct machine machine = {.location = index_word(index, low, 0), .target = address};
    struct bytes entry = entry_at(index_word(index, low, 1));
    const uintptr_t here = (uintptr_t)entry.at;
    const struct bytes common = entry_at(here - take(&entry, 4));
    /* Its own start confirms that its addresses are 32-bit distances too. */
    const uintptr_t start = here + 4 + (uintptr_t)(intptr_t)(int32_t)take(&entry, 4);
    if (start != machine.location || address - start >= take(&entry, 4))
        return unknown;
    take_block(&entry);
    return start_from_common(&machine, common) && run(&machine, entry) ? machine.rule : unknown;
}
