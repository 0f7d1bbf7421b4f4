/* What a report that is to be posted leaves out. */
#ifndef GEMMFAULT_CMD_PRIVACY_H
#define GEMMFAULT_CMD_PRIVACY_H

#include "engine/plan.h"
#include "output/page.h"

/*
 * Before a page is made of it: the hosts, and of a user's program the arguments, the commands
 * around it and what it wrote to standard error. The plan is fit only for showing afterwards.
 */
void privacy_strip_plan(struct plan *plan);
/* For a page whose plan is still needed whole. */
void privacy_strip_host(struct page *page);
/* Puts ~ for every home folder. */
void privacy_strip_homes(struct page *page);

#endif
