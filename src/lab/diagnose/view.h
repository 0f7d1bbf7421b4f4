/* A diagnosis on one screen: the cost, the findings, the remedies. */
#ifndef GEMMFAULT_LAB_DIAGNOSE_VIEW_H
#define GEMMFAULT_LAB_DIAGNOSE_VIEW_H

#include "lab/diagnose/diagnosis.h"
#include "output/page.h"

void view_diagnosis(const struct diagnosis *diagnosis, struct page *page);

#endif
