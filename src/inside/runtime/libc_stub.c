/*
 * Stands in for libdl and libpthread while the preloaded libraries are linked, and is never
 * installed. These functions moved into libc in glibc 2.32 and 2.34, under new versions. Linked
 * without a version, the libraries load under any glibc from 2.17 on, as in an older container.
 */
#define STUB(name)                                                                                 \
    void name(void);                                                                               \
    void name(void)                                                                                \
    {                                                                                              \
    }

#ifdef STUB_OF_LIBDL
STUB(dladdr)
STUB(dlopen)
STUB(dlsym)
STUB(dlvsym)
#else
STUB(pthread_attr_setaffinity_np)
STUB(pthread_create)
STUB(pthread_join)
STUB(pthread_mutex_timedlock)
STUB(pthread_mutex_trylock)
STUB(pthread_sigmask)
#endif
