/* A library that frees its blocks by a function of its own: one that it exports, or a hook. */
#include <stdlib.h>

static _Alignas(16) char pool[64];
void *make(void);
void drop(void *block);

#ifdef EXPORTS
void *malloc(size_t size)
{
    return size < sizeof pool ? pool + 16 : NULL;
}

void free(void *ptr)
{
    (void)ptr;
}

void *make(void)
{
    return malloc(8);
}

void drop(void *block)
{
    free(block);
}
#else
static void (*volatile hook)(void *) = free;

static void keep(void *block)
{
    (void)block;
}

void *make(void)
{
    hook = keep;
    return pool + 16;
}

void drop(void *block)
{
    hook(block);
}
#endif
