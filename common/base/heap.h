/* A binary heap of indices, the one with the least key first. A zeroed one is empty. */
#pragma once

#include <stdint.h>

#include "base/array.h"

typedef struct {
    float key;
    uint32_t index;
} HeapItem;

typedef ARRAY(HeapItem) Heap;

static inline void heap_push(Heap *heap, HeapItem item)
{
    ARRAY_PUSH(heap, item);
    size_t hole = heap->count - 1;
    for (; hole && heap->items[(hole - 1) / 2].key > item.key; hole = (hole - 1) / 2)
        heap->items[hole] = heap->items[(hole - 1) / 2];
    heap->items[hole] = item;
}

/* The heap must not be empty. */
static inline HeapItem heap_pop(Heap *heap)
{
    HeapItem *items = heap->items;
    HeapItem least = items[0];
    HeapItem last = items[--heap->count];
    size_t hole = 0;
    for (size_t child; (child = 2 * hole + 1) < heap->count; hole = child) {
        child += child + 1 < heap->count && items[child + 1].key < items[child].key;
        if (items[child].key >= last.key)
            break;
        items[hole] = items[child];
    }
    items[hole] = last;
    return least;
}
