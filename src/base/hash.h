/* FNV-1a, which tells whether two things differ, and is no defence against forgery. */
#ifndef GEMMFAULT_BASE_HASH_H
#define GEMMFAULT_BASE_HASH_H

#include <stdint.h>
#include <string.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t hash_on(uint64_t hash, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * 0x100000001b3;
    return hash;
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_on(hash, text, strlen(text) + 1);
}

#endif
