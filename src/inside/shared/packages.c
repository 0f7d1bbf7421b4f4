#include "inside/shared/site_ledger.h"

#include <string.h>

bool path_is_installed(const char *path)
{
    static const char *const starts[] = {"<frozen ",
                                         "<__array_function__",
                                         "/lib/",
                                         "/lib64/",
                                         "/bin/",
                                         "/usr/lib",
                                         "/usr/bin/",
                                         "/usr/include/",
                                         "/usr/share/",
                                         "/usr/local/lib",
                                         "/usr/local/include/",
                                         "/nix/store/",
                                         "/gnu/store/",
                                         "/opt/intel/"};
    static const char *const parts[] = {
        "/site-packages/",      "/dist-packages/", "/lib/python3",      "/lib64/python3",
        "/include/c++/",        "/lib/gcc/",       "/Eigen/src/",       "/opt/spack/",
        "/easybuild/software/", "/lib/julia/",     "/lib/libjulia",     "/.julia/artifacts/",
        "/.julia/packages/",    "/share/julia/",   "/.cargo/registry/", "/rustc/"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (strncmp(path, starts[i], strlen(starts[i])) == 0)
            return true;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (strstr(path, parts[i]))
            return true;
    return false;
}
