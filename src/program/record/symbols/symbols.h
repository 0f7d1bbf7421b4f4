/*
 * Names for addresses in an ELF file. This is a module of its own, so that only trace loads libdw
 * and the C++ runtime's demangler.
 */
#ifndef GEMMFAULT_PROGRAM_RECORD_SYMBOLS_SYMBOLS_H
#define GEMMFAULT_PROGRAM_RECORD_SYMBOLS_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SYMBOLS_MODULE "gemmfault-symbols.so"
#define SYMBOLS_ENTRY "gemmfault_resolve"

struct symbol_request {
    const char *path;
    const uint64_t *addresses; /* Rising, as the file has them. */
    size_t count;
    bool wants_lines; /* Debug information is slow to read, so only where it matters. */
    /* Called for each frame at an address, the innermost inlined one first. Texts may be NULL. */
    void (*found)(void *context, size_t index, const char *function, const char *file, int line);
    void *context;
};

typedef void symbol_resolver(const struct symbol_request *request);
symbol_resolver gemmfault_resolve;

#endif
