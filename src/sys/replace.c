#include "sys/replace.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_is_replaceable(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && !text_starts(path, "/dev/std") &&
           !text_starts(path, "/dev/fd/") && !text_starts(path, "/proc/");
}

/* Closes the file. Returns 0 or an errno. */
static int fill(int file, const char *text, size_t length)
{
    size_t done = 0;
    for (ssize_t written; done < length && (written = write(file, text + done, length - done)) > 0;)
        done += (size_t)written;
    const bool whole = done == length && ftruncate(file, (off_t)length) == 0 && fsync(file) == 0;
    const int refusal = whole ? 0 : errno;
    return close(file) == 0 || refusal ? refusal : errno;
}

static int replace_by_renaming(const char *path, const struct stat *old, const char *text,
                               size_t length)
{
    char *draft = text_format("%.*s/.gemmfault-XXXXXX", (int)(strrchr(path, '/') - path), path);
    const int file = mkostemp(draft, O_CLOEXEC);
    int refusal = file < 0 ? errno : 0;
    if (file >= 0) {
        if (fchown(file, old->st_uid, old->st_gid) == 0 && fchmod(file, old->st_mode & 0777) == 0) {
            refusal = fill(file, text, length);
        } else {
            refusal = EPERM;
            close(file);
        }
        if (!refusal && rename(draft, path) != 0)
            refusal = errno;
        if (refusal)
            unlink(draft);
    }
    free(draft);
    return refusal;
}

/* The room is secured before the first old byte goes. */
static int replace_in_place(const char *path, const struct stat *old, const char *text,
                            size_t length)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && length > limit.rlim_cur)
        return EFBIG;
    const int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return errno;
    const off_t growth = (off_t)length - old->st_size;
    int refusal = growth > 0 ? posix_fallocate(file, old->st_size, growth) : 0;
    if (!refusal)
        return fill(file, text, length);
    if (ftruncate(file, old->st_size) != 0)
        refusal = errno;
    close(file);
    return refusal;
}

bool file_replace(const char *path, const char *text, size_t length)
{
    struct stat old;
    char *target = stat(path, &old) == 0 ? realpath(path, NULL) : NULL;
    if (!target)
        return false;
    /*
     * Renaming is no use for a file with other names, another's, a mounted one, or a closed folder.
     */
    int refusal = old.st_nlink > 1 ? EPERM : replace_by_renaming(target, &old, text, length);
    if (refusal == EPERM || refusal == EACCES || refusal == EBUSY || refusal == EROFS)
        refusal = replace_in_place(target, &old, text, length);
    free(target);
    errno = refusal;
    return !refusal;
}
