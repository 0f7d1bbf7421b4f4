#include "base/sort.h"

#include "base/heap.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int sort_order(double first, double second, enum direction direction)
{
    if (first == second || (isnan(first) && isnan(second)))
        return 0;
    return isnan(second) || (direction == ASCENDING ? first < second : first > second) ? -1 : 1;
}

struct sort_place {
    double key;
    size_t index;
    enum direction direction;
};

static int earlier(const void *left, const void *right)
{
    const struct sort_place *first = left;
    const struct sort_place *second = right;
    const int order = sort_order(first->key, second->key, first->direction);
    return order ? order : sort_order((double)first->index, (double)second->index, ASCENDING);
}

void sort_by(void *items, size_t count, size_t size, double (*key_of)(const void *item),
             enum direction direction)
{
    if (count < 2)
        return;
    char *unsorted = memcpy(heap_array(count, size), items, count * size);
    struct sort_place *places = heap_array(count, sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[i] = (struct sort_place){key_of(unsorted + i * size), i, direction};
    qsort(places, count, sizeof *places, earlier);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)items + i * size, unsorted + places[i].index * size, size);
    free(places);
    free(unsorted);
}
