/* The prefaults of prefault/, as C that stands alone. */
#include "base/text.h"
#include "lab/diagnose/code.h"

static const char head[] = "#ifndef _GNU_SOURCE\n"
                           "#define _GNU_SOURCE /* Before any #include. */\n"
                           "#endif";

static const char populate[] =
    "#ifndef MADV_POPULATE_WRITE\n"
    "#define MADV_POPULATE_WRITE 23 /* Linux 5.14 */\n"
    "#endif\n"
    "\n"
    "static char *page_of(char *at)\n"
    "{\n"
    "    return at - (uintptr_t)at % (uintptr_t)sysconf(_SC_PAGESIZE);\n"
    "}\n"
    "\n"
    "/* It keeps the contents. If the kernel refuses, the memory is only slower. */\n"
    "static void populate(char *start, char *end)\n"
    "{\n"
    "    (void)madvise(page_of(start), (size_t)(end - page_of(start)), MADV_POPULATE_WRITE);\n"
    "}\n";

static const char in_parallel[] =
    "struct prefault_job {\n"
    "    char *c;\n"
    "    size_t size, line_bytes, stride; /* The size is from the first byte to the last. */\n"
    "    size_t claimed;\n"
    "};\n"
    "\n"
    "/* A page that holds only a gap between lines is left alone. */\n"
    "static void populate_part(const struct prefault_job *job, size_t from, size_t to)\n"
    "{\n"
    "    if (job->stride - job->line_bytes < (size_t)sysconf(_SC_PAGESIZE)) {\n"
    "        populate(job->c + from, job->c + to);\n"
    "        return;\n"
    "    }\n"
    "    for (size_t line = from - from % job->stride; line < to; line += job->stride) {\n"
    "        const size_t start = line > from ? line : from;\n"
    "        const size_t end = line + job->line_bytes < to ? line + job->line_bytes : to;\n"
    "        if (start < end)\n"
    "            populate(job->c + start, job->c + end);\n"
    "    }\n"
    "}\n"
    "\n"
    "static void *populate_units(void *argument)\n"
    "{\n"
    "    struct prefault_job *job = (struct prefault_job *)argument;\n"
    "    const size_t lead = (uintptr_t)job->c % PREFAULT_UNIT;\n"
    "    for (;;) {\n"
    "        const size_t at = __atomic_fetch_add(&job->claimed, PREFAULT_UNIT, "
    "__ATOMIC_RELAXED);\n"
    "        if (at >= lead + job->size)\n"
    "            return NULL;\n"
    "        const size_t end = at + PREFAULT_UNIT - lead;\n"
    "        populate_part(job, at ? at - lead : 0, end < job->size ? end : job->size);\n"
    "    }\n"
    "}\n"
    "\n"
    "static void populate_in_parallel(char *c, size_t lines, size_t line_bytes, size_t stride,\n"
    "                                 int threads)\n"
    "{\n"
    "    struct prefault_job job = {c, (lines - 1) * stride + line_bytes, line_bytes, stride, 0};\n"
    "    const size_t further = ((uintptr_t)c % PREFAULT_UNIT + job.size - 1) / PREFAULT_UNIT;\n"
    "    pthread_attr_t attributes;\n"
    "    if (threads < 2 || further == 0 || pthread_attr_init(&attributes) != 0) {\n"
    "        populate_units(&job);\n"
    "        return;\n"
    "    }\n"
    "#ifdef __GLIBC__\n"
    "    /* Spinning BLAS workers make other CPUs look busy, so a helper would land on this one. "
    "*/\n"
    "    cpu_set_t cpus;\n"
    "    const int here = sched_getcpu();\n"
    "    if (here >= 0 && sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) > 1) "
    "{\n"
    "        CPU_CLR((size_t)here, &cpus);\n"
    "        (void)pthread_attr_setaffinity_np(&attributes, sizeof cpus, &cpus);\n"
    "    }\n"
    "#endif\n"
    "    /* The helpers get none of the program's signals, and the job must outlive them. */\n"
    "    sigset_t all, before;\n"
    "    int cancelling;\n"
    "    sigfillset(&all);\n"
    "    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);\n"
    "    pthread_sigmask(SIG_SETMASK, &all, &before);\n"
    "    pthread_t helpers[63];\n"
    "    size_t started = 0;\n"
    "    while (started < 63 && started < further && started + 1 < (size_t)threads &&\n"
    "           pthread_create(&helpers[started], &attributes, populate_units, &job) == 0)\n"
    "        started++;\n"
    "    pthread_sigmask(SIG_SETMASK, &before, NULL);\n"
    "    pthread_attr_destroy(&attributes);\n"
    "    populate_units(&job);\n"
    "    while (started)\n"
    "        pthread_join(helpers[--started], NULL);\n"
    "    pthread_setcancelstate(cancelling, NULL);\n"
    "}\n";

bool code_prefaults_in_parallel(const struct reading *remedy)
{
    return remedy->prefault == &prefault_parallel || remedy->prefault == &prefault_guarded;
}

char *code_prefault_helpers(const struct reading *remedy)
{
    const bool parallel = code_prefaults_in_parallel(remedy);
    char *text =
        text_format("%s\n%s#include <stdint.h>\n#include <stdlib.h>\n#include <string.h>\n"
                    "#include <sys/mman.h>\n#include <unistd.h>\n",
                    head,
                    parallel ? "#include <errno.h>\n#include <pthread.h>\n#include <sched.h>\n"
                               "#include <signal.h>\n#include <stdbool.h>\n"
                             : "");
    if (parallel || remedy->prefault == &prefault_populate)
        text_add(&text, "\n", "%s", populate);
    if (parallel)
        text_add(&text, "\n",
                 "/* Each thread takes whole huge pages, so that no two meet in one. */\n"
                 "#define PREFAULT_UNIT ((size_t)%zu)\n\n%s",
                 reading_huge_page(remedy), in_parallel);
    return text;
}
