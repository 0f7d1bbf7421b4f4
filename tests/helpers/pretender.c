/* Passes for the Python that PRETEND names, with nonsense where its structures should be. */
#include <stdint.h>
#include <stdlib.h>

const char PyCode_Type = 0;
const char PyUnicode_Type = 0;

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
