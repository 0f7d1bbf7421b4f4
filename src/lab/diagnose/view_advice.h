/* What to do about a diagnosis, with code in one language. */
#ifndef GEMMFAULT_LAB_DIAGNOSE_VIEW_ADVICE_H
#define GEMMFAULT_LAB_DIAGNOSE_VIEW_ADVICE_H

#include "lab/diagnose/diagnosis.h"
#include "output/page.h"

void view_advice(const struct diagnosis *diagnosis, struct page *page);
void view_advice_code(const struct diagnosis *diagnosis, struct page *page);

#endif
