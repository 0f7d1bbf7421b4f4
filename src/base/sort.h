/* Putting things in order of a number. What is unknown, NaN, comes last in either direction. */
#ifndef GEMMFAULT_BASE_SORT_H
#define GEMMFAULT_BASE_SORT_H

#include <stddef.h>

enum direction { ASCENDING, DESCENDING };

/* As a comparison function for qsort() answers. */
int sort_order(double first, double second, enum direction direction);
/* Items with equal keys keep their order. */
void sort_by(void *items, size_t count, size_t size, double (*key_of)(const void *item),
             enum direction direction);

#endif
