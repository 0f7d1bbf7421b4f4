/* Anonymous mappings with the page size that a case asks for. */
#ifndef GEMMFAULT_SYS_PAGING_H
#define GEMMFAULT_SYS_PAGING_H

#include "base/error.h"

#include <jansson.h>
#include <stddef.h>

enum huge { HUGE_SYSTEM, HUGE_NO, HUGE_YES, HUGE_POOL };

struct paging {
    enum huge huge;
    size_t unit; /* Mappings start and end on a multiple of it. */
};

/* From the `huge` axis. */
enum huge huge_of(const json_t *axes);
/* The size of the huge pages that such a case can get on that machine; 0 if it is unknown. */
size_t huge_page_bytes(enum huge huge, const json_t *machine);
/* For blocks of `bytes`, from the `huge` axis and the machine's record. */
struct paging paging_of(const json_t *axes, const json_t *machine, double bytes);

/* NULL with the reason. */
void *pages_map(const struct paging *paging, size_t bytes, struct error *error);
void pages_unmap(const struct paging *paging, void *start, size_t bytes);
/* Gives the advice for the whole pages within memory that came from elsewhere. */
bool pages_advise(const struct paging *paging, void *start, size_t bytes, struct error *error);
/* Touches and frees that much, so that a virtual machine's host has backed the next pages. */
bool pages_prime(const struct paging *paging, size_t bytes, struct error *error);

#endif
