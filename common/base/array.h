/*
 * A typed, growable array. A zeroed one is empty and ready for use. Growing moves the items, so
 * pointers into it do not survive a push. The macros evaluate `array` more than once.
 */
#pragma once

#include <glib.h>
#include <stdlib.h>

#define ARRAY(Type)                                                                                \
    struct {                                                                                       \
        Type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `wanted` items in all. */
#define ARRAY_RESERVE(array, wanted)                                                               \
    ((array)->items =                                                                              \
         array_grown((array)->items, &(array)->capacity, (wanted), sizeof *(array)->items))

#define ARRAY_PUSH(array, ...)                                                                     \
    (ARRAY_RESERVE(array, (array)->count + 1), (array)->items[(array)->count] = (__VA_ARGS__),     \
     (void)(array)->count++)

#define ARRAY_LAST(array) ((array)->items[(array)->count - 1])

#define ARRAY_EACH(item, array)                                                                    \
    for (__typeof__((array)->items + 0)(item) = (array)->items;                                    \
         (item) && (item) < (array)->items + (array)->count; (item)++)

/* Stable, so that equal items stay in their order on every C library. */
#define ARRAY_SORT(array, compare)                                                                 \
    array_sort((array)->items, (array)->count, sizeof *(array)->items, compare)

#define ARRAY_CLEAR(array)                                                                         \
    (g_free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* Makes `to`, which must own nothing, a copy of `from`. */
#define ARRAY_COPY(to, from)                                                                       \
    ((to)->items = g_memdup2((from)->items, (from)->count * sizeof *(from)->items),                \
     (to)->capacity = (to)->count = (from)->count)

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef ARRAY(double) Doubles;
typedef ARRAY(float) Floats;

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));
void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *));

static inline void *array_grown(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    return items && wanted <= *capacity ? items : array_grow(items, capacity, wanted, item_size);
}
