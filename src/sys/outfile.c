#include "sys/outfile.h"

#include "base/bare/clock.h"
#include "base/heap.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINKS_MOST = 40 };

struct outfile {
    char *name;
    char *target; /* Where its links lead; NULL for a stream. */
    enum outfile_mode mode;
    int file;       /* What has the name now, or -1. */
    off_t end;      /* Of what is to stay. */
    bool is_beside; /* Another file took the name first. */
};

static bool is_same(const struct stat *first, const struct stat *second)
{
    return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

static bool is_named(int file, const char *name)
{
    struct stat opened;
    struct stat named;
    return fstat(file, &opened) == 0 && stat(name, &named) == 0 && is_same(&opened, &named);
}

/* Opening the file anew would give it another position than the one that the shell set up. */
static int standard_stream(const char *name)
{
    for (int file = STDOUT_FILENO; file <= STDERR_FILENO; file++)
        if (is_named(file, name) && (fcntl(file, F_GETFL) & O_ACCMODE) != O_RDONLY)
            return file;
    return strcmp(name, "-") == 0 ? STDOUT_FILENO : -1;
}

static bool is_stream(const char *name)
{
    struct stat facts;
    return standard_stream(name) >= 0 || text_starts(name, "/dev/fd/") ||
           text_starts(name, "/proc/") || (stat(name, &facts) == 0 && !S_ISREG(facts.st_mode));
}

/* As realpath(), but the last link may lead to no file yet. NULL with errno. */
static char *resolve(const char *name)
{
    char *path = text_format("%s%s", *name == '/' ? "" : "./", name);
    char *link = heap_array(PATH_MAX, 1);
    ssize_t length;
    for (int i = 0; i < LINKS_MOST && (length = readlink(path, link, PATH_MAX)) > 0; i++) {
        const int folder = *link == '/' ? 0 : (int)(strrchr(path, '/') + 1 - path);
        char *next = text_format("%.*s%.*s", folder, path, (int)length, link);
        free(path);
        path = next;
    }
    char *last = strrchr(path, '/');
    *last++ = '\0';
    char *folder = realpath(*path ? path : "/", NULL);
    char *target = folder ? text_format("%s/%s", folder, last) : NULL;
    free(folder);
    free(link);
    free(path);
    return target;
}

bool outfile_would_change(const char *name, const char *other)
{
    struct stat ours;
    struct stat theirs;
    if (strcmp(name, "-") == 0)
        return false;
    if (stat(name, &ours) == 0)
        return S_ISREG(ours.st_mode) && stat(other, &theirs) == 0 && is_same(&ours, &theirs);
    char *first = resolve(name);
    char *second = resolve(other);
    const bool same = first && second && strcmp(first, second) == 0;
    free(first);
    free(second);
    return same;
}

/* File systems without locks, as on some clusters, go unguarded. */
static bool lock(int file)
{
    return flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

/* A new, locked file. */
static int create(const char *path, mode_t permissions)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
    if (file >= 0)
        lock(file);
    return file;
}

static char *draft_name(const struct outfile *out)
{
    return text_format("%.*s/.gemmfault-%ld-%lld", (int)(strrchr(out->target, '/') - out->target),
                       out->target, (long)getpid(), (long long)clock_ns());
}

static bool can_create(const struct outfile *out)
{
    char *draft = draft_name(out);
    const int file = create(draft, 0600);
    if (file >= 0) {
        close(file);
        unlink(draft);
    }
    free(draft);
    return file >= 0;
}

static bool cannot(const char *verb, const struct outfile *out, struct error *error)
{
    return FAIL(error, "cannot %s %s: %s", verb, out->name, strerror(errno));
}

/* Locks whatever has the name now. */
static bool claim(struct outfile *out, struct error *error)
{
    if (out->file >= 0 && is_named(out->file, out->target))
        return true;
    if (out->file >= 0)
        close(out->file);
    out->file = open(out->target, (out->mode == OUTFILE_EXTEND ? O_RDWR : O_WRONLY) | O_CLOEXEC);
    if (out->file < 0)
        return (errno == ENOENT && out->mode != OUTFILE_EXTEND && can_create(out)) ||
               cannot("open", out, error);
    return (lock(out->file) && is_named(out->file, out->target)) ||
           FAIL(error, "another run is writing %s", out->name);
}

static bool prepare(struct outfile *out, struct error *error)
{
    if (is_stream(out->name)) {
        if (out->mode == OUTFILE_EXTEND)
            return FAIL(error, "%s is not a file that can be read and added to", out->name);
        const int standard = standard_stream(out->name);
        out->file = standard >= 0 ? fcntl(standard, F_DUPFD_CLOEXEC, 0)
                                  : open(out->name, O_WRONLY | O_APPEND | O_CLOEXEC);
        return out->file >= 0 || cannot("open", out, error);
    }
    if (!(out->target = resolve(out->name)))
        return cannot("open", out, error);
    if (out->mode == OUTFILE_NEW && access(out->target, F_OK) == 0)
        return MISUSE(error, "%s exists", out->name);
    if (!claim(out, error))
        return false;
    out->end = out->mode == OUTFILE_EXTEND ? lseek(out->file, 0, SEEK_END) : 0;
    return true;
}

struct outfile *outfile_open(const char *name, enum outfile_mode mode, struct error *error)
{
    struct outfile *out = heap_array(1, sizeof *out);
    *out = (struct outfile){.name = text_copy(name), .mode = mode, .file = -1};
    if (prepare(out, error))
        return out;
    outfile_close(out, &(struct error){0});
    return NULL;
}

FILE *outfile_contents(const struct outfile *out)
{
    lseek(out->file, 0, SEEK_SET);
    return fdopen(fcntl(out->file, F_DUPFD_CLOEXEC, 0), "r");
}

void outfile_rewind_to(struct outfile *out, off_t place)
{
    out->end = place;
}

bool outfile_is_stream(const struct outfile *out)
{
    return !out->target;
}

void outfile_start_over(struct outfile *out)
{
    out->mode = out->mode == OUTFILE_EXTEND ? OUTFILE_REPLACE : out->mode;
}

static bool write_all(int file, const char *text, size_t length)
{
    for (ssize_t written; length; text += written, length -= (size_t)written)
        if ((written = write(file, text, length)) <= 0)
            return false;
    return true;
}

/* These return 0 or an errno. This one leaves nothing after the text. */
static int write_at(int file, off_t place, const char *text, size_t length)
{
    return lseek(file, place, SEEK_SET) == place && write_all(file, text, length) &&
                   ftruncate(file, place + (off_t)length) == 0
               ? 0
               : errno;
}

static int cut_back(int file, off_t size, int refusal)
{
    return ftruncate(file, size) == 0 ? refusal : errno;
}

/* Writes a new file. With `old`, that then takes its place, its owner and its permissions. */
static int write_new(struct outfile *out, const char *path, const struct stat *old,
                     const char *text, size_t length)
{
    const int file = create(path, old ? 0600 : 0666);
    if (file < 0)
        return errno;
    const bool is_alike = !old || (fchown(file, old->st_uid, old->st_gid) == 0 &&
                                   fchmod(file, old->st_mode & 0777) == 0);
    int refusal = is_alike ? write_at(file, 0, text, length) : EPERM;
    if (!refusal && old && (fsync(file) != 0 || rename(path, out->target) != 0))
        refusal = errno;
    if (refusal) {
        close(file);
        unlink(path);
        return refusal;
    }
    if (old)
        close(out->file);
    out->file = file;
    return 0;
}

/* The room is secured before the first old byte goes. */
static int write_in_place(int file, off_t size, const char *text, size_t length)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && length > limit.rlim_cur)
        return EFBIG;
    const int refusal =
        (off_t)length > size ? posix_fallocate(file, size, (off_t)length - size) : 0;
    return refusal ? cut_back(file, size, refusal) : write_at(file, 0, text, length);
}

/* Renaming is no use for a file with other names, another's, a mounted one, or a closed folder. */
static int replace(struct outfile *out, const char *text, size_t length)
{
    struct stat old;
    if (fstat(out->file, &old) != 0)
        return errno;
    char *draft = draft_name(out);
    const int refusal = old.st_nlink > 1 ? EPERM : write_new(out, draft, &old, text, length);
    free(draft);
    return refusal == EPERM || refusal == EACCES || refusal == EBUSY || refusal == EROFS
               ? write_in_place(out->file, old.st_size, text, length)
               : refusal;
}

/* Neither that file nor the text is to be lost. */
static int write_beside(struct outfile *out, const char *text, size_t length)
{
    char *spare = text_format("%s.%ld", out->target, (long)getpid());
    free(out->target);
    out->target = spare;
    const int refusal = write_new(out, spare, NULL, text, length);
    out->is_beside = !refusal;
    return refusal;
}

static bool write_to_file(struct outfile *out, const char *text, size_t length, struct error *error)
{
    int refusal;
    if (out->mode == OUTFILE_EXTEND) {
        refusal = write_at(out->file, out->end, text, length);
        refusal = refusal ? cut_back(out->file, out->end, refusal) : 0;
    } else if (out->mode == OUTFILE_REPLACE && !claim(out, error)) {
        return false;
    } else if (out->file >= 0) {
        refusal = replace(out, text, length);
    } else if ((refusal = write_new(out, out->target, NULL, text, length)) == EEXIST) {
        refusal = write_beside(out, text, length);
    }
    if ((errno = refusal))
        return cannot("write", out, error);
    out->end = (out->mode == OUTFILE_EXTEND ? out->end : 0) + (off_t)length;
    out->mode = OUTFILE_EXTEND;
    return true;
}

bool outfile_write(struct outfile *out, const char *text, size_t length, struct error *error)
{
    /* So that a limit on the size of files is an error with a message. */
    void (*const handler)(int) = signal(SIGXFSZ, SIG_IGN);
    const bool written = out->target
                             ? write_to_file(out, text, length, error)
                             : write_all(out->file, text, length) || cannot("write", out, error);
    signal(SIGXFSZ, handler);
    return written;
}

bool outfile_close(struct outfile *out, struct error *error)
{
    if (!out)
        return true;
    const bool closed = out->file < 0 || close(out->file) == 0 || cannot("write", out, error);
    const bool is_in_place =
        !out->is_beside || FAIL(error, "something else has made %s meanwhile, so this is in %s",
                                out->name, out->target);
    free(out->name);
    free(out->target);
    free(out);
    return closed && is_in_place;
}
