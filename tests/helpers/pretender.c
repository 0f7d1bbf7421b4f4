/* Passes for the Python that PRETEND names, with nonsense where its structures should be. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A runtime is looked for only in an object that is on a stack. */
__attribute__((destructor)) static void allocate(void)
{
    for (int i = 0; i < 2; i++) {
        char *volatile block = calloc(1, 40 << 20);
        if (block)
            memset(block, 1, 40 << 20);
        free(block);
    }
}

int Py_IsInitialized(void)
{
    return 1;
}

const char *Py_GetVersion(void)
{
    return getenv("PRETEND");
}

void *PyGILState_GetThisThreadState(void)
{
    static uintptr_t state[32];
    for (size_t i = 0; i < 32; i++)
        state[i] = i % 3 == 1 ? (uintptr_t)&state[(i + 4) % 32] : 0xdead0000 + i;
    return state;
}

int PyCode_Addr2Line(void)
{
    abort();
}

int PyCode_Addr2Location(void) __attribute__((alias("PyCode_Addr2Line")));
int PyUnstable_InterpreterFrame_GetLasti(void) __attribute__((alias("PyCode_Addr2Line")));
