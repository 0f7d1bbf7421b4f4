/* What FlexiBLAS exports beside the routines, which this stand-in gets from the library behind it.
 */
#include <stddef.h>
#include <stdio.h>

int CBLAS_CallFromC;
static int threads = 1;

int flexiblas_get_num_threads(void)
{
    return threads;
}

void flexiblas_set_num_threads(int count)
{
    threads = count;
}

void flexiblas_get_version(int *major, int *minor, int *patch)
{
    *major = 3;
    *minor = 4;
    *patch = 5;
}

int flexiblas_current_backend(char *name, size_t length)
{
    return snprintf(name, length, "OPENBLAS-OPENMP");
}
