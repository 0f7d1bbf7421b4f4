/*
 * Included in every file of the preloaded libraries, for the reason that libc_stub.c gives. From
 * glibc 2.38 on, the headers rename these.
 */
#ifdef LIBC_VERSION
__asm__(".symver __isoc23_strtol,strtol@" LIBC_VERSION "\n"
        ".symver __isoc23_strtoul,strtoul@" LIBC_VERSION "\n"
        ".symver __isoc23_strtoull,strtoull@" LIBC_VERSION);
#endif
