/*
 * Names a part of a program, to which `gemmfault trace` then gives its own verdict and sites. There
 * is nothing to link, and outside a trace these do nothing. You may copy this file into a project.
 * See gemmfault-regions(3).
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef GEMMFAULT_H
#define GEMMFAULT_H

#include <stddef.h>

#if defined __linux__ && defined __GNUC__

/* In a program that is not position-independent, GCC would have the linker settle on null. */
#if defined __x86_64__ && !defined __clang__ && __GNUC__ >= 6
#define GEMMFAULT_OF_TRACE __attribute__((weak, visibility("default"), noplt))
#else
#define GEMMFAULT_OF_TRACE __attribute__((weak, visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif
/* The library that trace preloads defines these. */
GEMMFAULT_OF_TRACE int gemmfault_observe_begin(const char *name, size_t length);
GEMMFAULT_OF_TRACE void gemmfault_observe_end(int number, void *bytes);
#ifdef __cplusplus
}
#endif

static __inline__ void gemmfault_region_begin(const char *name)
{
    if (gemmfault_observe_begin)
        gemmfault_observe_begin(name, name ? __builtin_strlen(name) : 0);
}

/* Ends the region that this thread began last. */
static __inline__ void gemmfault_region_end(void)
{
    if (gemmfault_observe_end)
        gemmfault_observe_end(0, NULL);
}

#else
#define gemmfault_region_begin(name) ((void)(name))
#define gemmfault_region_end() ((void)0)
#endif

#endif
