/*
 * Keeps the looks at blocks within about a hundredth of the run for each of four ranges of size, by
 * passing over more blocks as looks grow dear. It takes no lock.
 */
#ifndef GEMMFAULT_INSIDE_OBSERVER_PACE_H
#define GEMMFAULT_INSIDE_OBSERVER_PACE_H

#include <stddef.h>
#include <stdint.h>

/* How many blocks this one stands for, or 0 if it is to be passed over. */
uint32_t pace_weight(size_t bytes);
/* After a look that began then. Under the observer's lock. */
void pace_charge(size_t bytes, int64_t start_ns);

#endif
