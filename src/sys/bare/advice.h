/* The advice for madvise() that an older libc has no names for. */
#ifndef GEMMFAULT_SYS_BARE_ADVICE_H
#define GEMMFAULT_SYS_BARE_ADVICE_H

#include <sys/mman.h>

#ifndef MADV_COLD
#define MADV_COLD 20
#define MADV_PAGEOUT 21
#endif
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

#endif
