/* As a plugin, makes one call; as a program, loads plugins privately and has each do so. */
#ifdef PLUGIN
#include <stdint.h>

/* Every integer has the width of this plugin's own BLAS. */
void dgemm_(const char *, const char *, const PLUGIN *, const PLUGIN *, const PLUGIN *,
            const double *, const double *, const PLUGIN *, const double *, const PLUGIN *,
            const double *, double *, const PLUGIN *);

double multiply(void)
{
    static double c[128 * 128];
    static const double a[128] = {3};
    const PLUGIN sizes[] = {128, 1, -1};
    dgemm_("N", "N", sizes, sizes, sizes + 1, &(double){1}, a, sizes, a, sizes + 1, &(double){0}, c,
           sizes);
    return c[0];
}
#else
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **words)
{
    for (int i = 1; i < count; i++) {
        void *plugin = dlopen(words[i], RTLD_NOW | RTLD_LOCAL);
        double (*multiply)(void) = NULL;
        *(void **)&multiply = plugin ? dlsym(plugin, "multiply") : NULL;
        if (!multiply)
            return 1;
        printf("%g\n", multiply());
        dlclose(plugin);
    }
    return 0;
}
#endif
