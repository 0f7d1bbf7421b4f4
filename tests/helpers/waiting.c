/* Preloaded, it has a thread lose its CPU at each munmap, as on a busy machine. */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int munmap(void *addr, size_t len)
{
    usleep(50000);
    return (int)syscall(SYS_munmap, addr, len);
}
