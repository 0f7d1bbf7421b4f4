#include "inside/observer/language.h"

static const struct runtime *const runtimes[] = {&runtime_r, &runtime_python, &runtime_julia};
enum { RUNTIMES = sizeof runtimes / sizeof(const struct runtime *) };

/* The code of each that is bound, and otherwise an empty range. */
static struct code_range homes[RUNTIMES];
static atomic_uint pauses;

uintptr_t symbol_address(const struct object *object, const char *name)
{
    const Elf64_Sym *symbol = object_definition(object, name, NULL);
    return symbol ? object->info->dlpi_addr + symbol->st_value : 0;
}

void runtimes_meet(const struct object *object, const struct code_range *code)
{
    for (size_t i = 0; i < RUNTIMES; i++)
        if (!homes[i].end && symbol_address(object, runtimes[i]->marker) &&
            runtimes[i]->bind(object))
            homes[i] = *code;
}

void runtimes_pause(void)
{
    pauses++;
}

void runtimes_resume(void)
{
    /* A child may have been forked from within. */
    if (pauses)
        pauses--;
}

bool runtimes_end_pauses(void)
{
    return atomic_exchange(&pauses, 0) > 0;
}

void runtimes_review(void)
{
    for (size_t i = 0; i < RUNTIMES; i++) {
        const struct code_range *code = homes[i].end ? code_range_at(homes[i].start) : NULL;
        if (!code || code->path != homes[i].path || code->bias != homes[i].bias)
            homes[i] = (struct code_range){0};
    }
}

static bool is_interpreting(size_t index)
{
    return homes[index].end && !pauses && runtimes[index]->add_frames &&
           runtimes[index]->runs_this_thread();
}

const struct runtime *runtime_at(uintptr_t address)
{
    for (size_t i = 0; i < RUNTIMES; i++)
        if (code_range_holds(&homes[i], address) && is_interpreting(i))
            return runtimes[i];
    return NULL;
}

const struct runtime *runtime_of_this_thread(void)
{
    for (size_t i = 0; i < RUNTIMES; i++)
        if (is_interpreting(i))
            return runtimes[i];
    return NULL;
}

bool runtimes_find_code(uintptr_t address, struct code_range *code)
{
    for (size_t i = 0; i < RUNTIMES; i++)
        if (homes[i].end && !pauses && runtimes[i]->find_code &&
            runtimes[i]->find_code(address, code))
            return true;
    return false;
}
