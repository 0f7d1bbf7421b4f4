/* A diagnosis on one screen: the cost, the findings, the remedies. */
#ifndef GEMMFAULT_VIEW_DIAGNOSIS_H
#define GEMMFAULT_VIEW_DIAGNOSIS_H

#include "diagnose/diagnosis.h"
#include "output/page.h"

void view_diagnosis(const struct diagnosis *diagnosis, struct page *page);

#endif
