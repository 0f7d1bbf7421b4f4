/* Marks the few symbols of a preloaded library that the program around it can see. */
#ifndef GEMMFAULT_INSIDE_RUNTIME_EXPORTED_H
#define GEMMFAULT_INSIDE_RUNTIME_EXPORTED_H

#define EXPORTED __attribute__((visibility("default")))

/*
 * Declares wrapped_NAME, which gets the calls that were linked to libc's NAME, while dlsym() still
 * finds libc's own. UCX, Open MPI and libfabric overwrite the munmap that dlsym() gives them, to
 * learn of pages that leave, and malloc calls only libc's. The loader binds a reference to a
 * version that is not the default, and dlsym() passes over it.
 */
#ifdef LIBC_VERSION
#define VERSIONED_WRAPPER(name)                                                                    \
    __asm__(".symver wrapped_" #name "," #name "@" LIBC_VERSION);                                  \
    EXPORTED __typeof__(name) wrapped_##name
#else
#define VERSIONED_WRAPPER(name) EXPORTED __typeof__(name) wrapped_##name __asm__(#name)
#endif

#endif
