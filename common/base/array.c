#include "base/array.h"

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    *capacity = MAX(wanted, *capacity + *capacity / 2 + 8);
    return g_realloc_n(items, *capacity, item_size);
}

typedef struct {
    int (*compare)(const void *, const void *);
} Order;

static int compare_by(const void *a, const void *b, void *order)
{
    return ((Order *)order)->compare(a, b);
}

void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *))
{
    G_GNUC_BEGIN_IGNORE_DEPRECATIONS /* its successor is not in Debian 12 */
        if (count > 1)
            g_qsort_with_data(items, (int)count, item_size, compare_by, &(Order){compare});
    G_GNUC_END_IGNORE_DEPRECATIONS
}
