/* The machine and the BLAS, for a reader. */
#ifndef GEMMFAULT_OUTPUT_VIEWS_MACHINE_H
#define GEMMFAULT_OUTPUT_VIEWS_MACHINE_H

#include "output/page.h"

void view_machine(struct page *page, const json_t *machine);
/* What a bug report needs beyond the result: the machine, and the command to repeat it. */
void view_provenance(struct page *page);

#endif
