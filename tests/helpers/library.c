/* Calls the function that diagnose gives a library, from advice.inc. It is also compiled as C++. */
#if __has_include("advice.inc")
#include "advice.inc"
#else
#include <errno.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>
void prefault_output(void *c, size_t lines, size_t line_bytes, size_t stride, size_t k,
                     bool beta_is_zero, int threads);
#endif

#include <stdio.h>

enum { PAGES = 2000 };

/* Prints the pages that are there afterwards, or -1 if a byte or errno has changed. */
static void try_call(size_t lines, size_t line_pages, size_t stride_pages, bool beta_is_zero,
                     size_t written_page)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *map = (char *)mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(map, PAGES * page, MADV_NOHUGEPAGE);
    map[written_page * page + 100] = 7;
    errno = EDOM;
    prefault_output(map + page + 16, lines, line_pages * page, stride_pages * page, 1, beta_is_zero,
                    3);
    const bool kept = errno == EDOM && map[written_page * page + 100] == 7;
    unsigned char present[PAGES];
    int count = 0;
    for (int i = mincore(map, PAGES * page, present) == 0 ? 0 : PAGES; i < PAGES; i++)
        count += present[i] & 1;
    printf("%d ", kept ? count : -1);
    munmap(map, PAGES * page);
}

int main(void)
{
    try_call(900, 2, 2, false, 5);   /* Fresh, but for one page. */
    try_call(900, 2, 2, false, 902); /* Its middle is there. */
    try_call(600, 1, 3, false, 4);   /* A third of its pages hold only a gap. */
    try_call(1, 2, 2, false, 0);     /* Small. */
    try_call(900, 2, 2, true, 5);
    try_call(0, 0, 0, false, 0);
    return 0;
}
