/* The control without a BLAS: do threads that share pages fault more than threads that do not? */
#include "lab/gemm/case.h"

#include "sys/team.h"

#include <string.h>

struct writing {
    const struct region *output;
    size_t threads;
    size_t unit;
    bool shared;
};

static void write_clipped(const struct page_run *run, char *start, char *end)
{
    start = start > run->start ? start : run->start;
    end = end < run->end ? end : run->end;
    if (start < end)
        memset(start, 1, (size_t)(end - start));
}

static void write_part(void *context, size_t member)
{
    const struct writing *job = context;
    char *first = align_down(job->output->base, job->unit);
    const size_t units =
        (size_t)(align_up(job->output->base + region_extent(job->output), job->unit) - first) /
        job->unit;
    const size_t page = page_size();
    for (struct page_run run = {0}; region_next_run(job->output, &run);) {
        if (job->shared)
            for (char *at = align_down(run.start, page); at < run.end; at += page)
                write_clipped(&run, at + page * member / job->threads,
                              at + page * (member + 1) / job->threads);
        else
            write_clipped(&run, first + units * member / job->threads * job->unit,
                          first + units * (member + 1) / job->threads * job->unit);
    }
}

bool gemm_write_plainly(const struct gemm_case *item, const struct region *output, size_t threads,
                        struct error *error)
{
    struct writing job = {output, threads, item->paging.unit, item->writer == WRITER_SHARED};
    return team_run(threads, true, write_part, &job, error);
}
