/*
 * Has glibc write on a heap's top in the way that its argument names, and then prints how many
 * bytes of some new blocks are not zero. With -DPLUGIN it is a library that such a program loads.
 */
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)

#ifdef PLUGIN
void *plugin_malloc(size_t size);

void *plugin_malloc(size_t size)
{
    void *volatile block = malloc(size);
    return block;
}

__attribute__((constructor)) static void use_scratch(void)
{
    for (int i = 0; i < 2; i++)
        free(memset(plugin_malloc(2 * MIB), 7, 2 * MIB));
}
#else
static size_t not_zero;
static void *(*allocate)(size_t size) = malloc;

static void *zeroed(size_t size)
{
    return calloc(1, size);
}

static char *filled(void *start, size_t size)
{
    if (!start)
        exit(9);
    return memset(start, 7, size);
}

static void look_at_new(size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        const char *block = allocate(size);
        for (size_t at = 0; block && at < size; at++)
            not_zero += block[at] != 0; // NOLINT(clang-analyzer-*): to read it is the test.
    }
} // NOLINT(clang-analyzer-unix.Malloc)

static void *take_over_a_heap(void *unused)
{
    look_at_new(1, 100 << 10);
    return unused;
}

/* glibc fences off the end of a thread's heap when it adds another. */
static void *overflow_a_heap(void *unused)
{
    free(malloc(20 * MIB));
    for (int i = 0; i < 5; i++)
        filled(malloc(10 * MIB), 10 * MIB);
    free(filled(malloc(18 * MIB), 18 * MIB));
    look_at_new(1, 4 * MIB);
    return unused;
}

static void in_threads(int count, void *(*work)(void *))
{
    for (pthread_t thread; count--;)
        if (pthread_create(&thread, NULL, work, NULL) != 0 || pthread_join(thread, NULL) != 0)
            exit(9);
}

static void *(*allocator_named(void *library, const char *name))(size_t)
{
    void *(*found)(size_t);
    memcpy(&found, &(void *){dlsym(library, name)}, sizeof found);
    if (!found)
        exit(9);
    return found;
}

/* The plain run trims what these leave. */
static void fill_and_free(void *(*source)(size_t))
{
    char *blocks[20];
    void (*release)(void *);
    memcpy(&release, &(void *){dlsym(RTLD_DEFAULT, "__libc_free")}, sizeof release);
    for (int i = 0; i < 3; i++)
        free(filled(malloc(2 * MIB), 2 * MIB));
    for (size_t i = 0; i < 20; i++)
        blocks[i] = filled(source(MIB), MIB);
    for (size_t i = 0; i < 20; i++)
        release(blocks[i]);
}

int main(int count, char **words)
{
    if (count != 3)
        return 2;
    const char *way = words[1];
    allocate = strcmp(words[2], "calloc") == 0 ? zeroed : malloc;
    if (strcmp(way, "threads") == 0) {
        in_threads(8, take_over_a_heap);
    } else if (strcmp(way, "overflow") == 0) {
        in_threads(1, overflow_a_heap);
    } else if (strcmp(way, "deep-bound") == 0) {
        fill_and_free(malloc);
        allocate =
            allocator_named(dlopen("./plugin.so", RTLD_NOW | RTLD_DEEPBIND), "plugin_malloc");
        look_at_new(15, MIB);
    } else if (strcmp(way, "constructor") == 0) {
        look_at_new(3, 100 << 10);
    } else {
        fill_and_free(allocator_named(dlopen("libc.so.6", RTLD_NOW), way));
        look_at_new(30, MIB);
    }
    printf("%zu\n", not_zero);
    return 0;
}
#endif
