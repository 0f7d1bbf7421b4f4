#include "inside/observer/peek.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { UNIT = 4096, REMEMBERED = 64, BYTES_MOST = 1 << 20, KERNEL_SIGSET_BYTES = 8 };

static uintptr_t readable[REMEMBERED];

void peek_anew(void)
{
    memset(readable, 0, sizeof readable);
}

/* The kernel copies the mask in before it finds the request meaningless, and changes nothing. */
static bool is_readable(uintptr_t unit)
{
    if (readable[unit % REMEMBERED] == unit)
        return true;
    if (syscall(SYS_rt_sigprocmask, ~0, unit * UNIT, NULL, KERNEL_SIGSET_BYTES) == 0 ||
        errno != EINVAL)
        return false;
    readable[unit % REMEMBERED] = unit;
    return true;
}

const void *peek(uintptr_t address, size_t bytes)
{
    if (address < UNIT || !bytes || bytes > BYTES_MOST || address > UINTPTR_MAX - bytes)
        return NULL;
    for (uintptr_t unit = address / UNIT; unit <= (address + bytes - 1) / UNIT; unit++)
        if (!is_readable(unit))
            return NULL;
    return (const void *)address; // NOLINT(performance-no-int-to-ptr)
}

uintptr_t peek_word(uintptr_t address)
{
    uintptr_t word = 0;
    const void *from = peek(address, sizeof word);
    if (from)
        memcpy(&word, from, sizeof word);
    return word;
}
