/* Loads the Python library that its first argument names, privately, and runs the second. */
#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

int main(int count, char **words)
{
    void *library = count > 2 ? dlopen(words[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*run)(int, char **) = NULL;
    if (library)
        memcpy(&run, &(void *){dlsym(library, "Py_BytesMain")}, sizeof run);
    return run ? run(count - 1, words + 1) || dlclose(library) : 9;
}
