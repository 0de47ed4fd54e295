#include "sim/concourse/neighbours.h"

#include <string.h>

#include "base/vector.h"

/* From about this many slots, hashing is the quicker. */
enum { HASHED_FROM = 128 };

/* Neighbouring cells of a row are neighbouring buckets, and so share a cache line. */
static uint32_t bucket_of(const Neighbours *neighbours, size_t lane, int column, int row)
{
    uint32_t bucket = ((uint32_t)column + (uint32_t)row * 0x9e3779b1U) & neighbours->mask;
    return (uint32_t)lane * (neighbours->mask + 1) + bucket;
}

static int cell_of(const Neighbours *neighbours, float at_m)
{
    return (int)(at_m * neighbours->cells_per_m);
}

static void hash_people(Neighbours *neighbours, const Bundle *bundle)
{
    const WalkingRules *rules = &bundle->plan->rules;
    size_t count = neighbours->active.count;
    size_t buckets = (size_t)2 << g_bit_storage(count);
    neighbours->mask = (uint32_t)buckets - 1;
    neighbours->cells_per_m = (float)(1 / (2 * rules->separation_m + rules->speeds.mean_m_per_s));
    ARRAY_RESERVE(&neighbours->people, LANES * count);
    memset(ARRAY_RESERVE(&neighbours->buckets, LANES * buckets), 0,
           LANES * buckets * sizeof(uint32_t));
    for (size_t i = 0; i < count; i++) {
        uint32_t index = neighbours->active.items[i];
        const Slot *slot = &bundle->slots.items[index];
        for (size_t lane = 0; lane < bundle->members; lane++) {
            if (!slot->present[lane] && slot->due_tick == NO_TICK)
                continue;
            float x_m = slot->at.x_m[lane], y_m = slot->at.y_m[lane];
            uint32_t *first = &neighbours->buckets.items[bucket_of(
                neighbours, lane, cell_of(neighbours, x_m), cell_of(neighbours, y_m))];
            neighbours->people.items[lane * count + i] = (HashedPerson){x_m, y_m, index, *first};
            *first = (uint32_t)(lane * count + i + 1);
        }
    }
    for (size_t i = 0; i < NEIGHBOURS_MOST; i++)
        neighbours->found_list[i] = &neighbours->found[i];
}

VECTORISED void neighbours_survey(Neighbours *neighbours, Bundle *bundle, int64_t tick)
{
    ARRAY_RESERVE(&neighbours->active, bundle->slots.count);
    ARRAY_RESERVE(&neighbours->everyone, bundle->slots.count);
    size_t count = 0;
    for (uint32_t index = 0; index < bundle->slots.count; index++) {
        Slot *slot = &bundle->slots.items[index];
        if (!lanes_any(slot->present) && slot->due_tick != tick)
            continue;
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++) {
            slot->at.was_x_m[lane] = slot->present[lane] ? slot->at.x_m[lane] : NOWHERE_M;
            slot->at.was_y_m[lane] = slot->at.y_m[lane];
        }
        neighbours->active.items[count] = index;
        neighbours->everyone.items[count++] = &slot->at;
    }
    neighbours->active.count = count;
    neighbours->everyone.count = bundle->plan->rules.separation_m > 0 ? count : 0;
    neighbours->hashed = neighbours->everyone.count >= HASHED_FROM;
    if (neighbours->hashed)
        hash_people(neighbours, bundle);
}

typedef struct {
    float west_m, east_m, south_m, north_m;
} Box;

typedef struct {
    Neighbours *neighbours;
    const Slot *slots, *own;
    size_t rows; /* of `found` that are in use */
} Search;

static void note_neighbour(Search *search, size_t row, size_t lane, const Footprints *other)
{
    Footprints *found = &search->neighbours->found[row];
    if (row == search->rows) {
        search->rows++;
        for (size_t each = 0; each < LANES; each++)
            found->was_x_m[each] = NOWHERE_M;
    }
    found->x_m[lane] = other->x_m[lane];
    found->y_m[lane] = other->y_m[lane];
    found->was_x_m[lane] = other->was_x_m[lane];
    found->was_y_m[lane] = other->was_y_m[lane];
}

static size_t search_bucket(Search *search, uint32_t bucket, size_t lane, Box box, size_t found)
{
    const Neighbours *neighbours = search->neighbours;
    for (uint32_t next = neighbours->buckets.items[bucket]; next && found < NEIGHBOURS_MOST;) {
        const HashedPerson *person = &neighbours->people.items[next - 1];
        const Slot *other = &search->slots[person->slot];
        if ((other != search->own) & (person->x_m >= box.west_m) & (person->x_m <= box.east_m) &
            (person->y_m >= box.south_m) & (person->y_m <= box.north_m))
            note_neighbour(search, found++, lane, &other->at);
        next = person->next;
    }
    return found;
}

static void search_lane(Search *search, size_t lane, Box box)
{
    const Neighbours *neighbours = search->neighbours;
    size_t found = 0;
    for (int row = cell_of(neighbours, box.south_m); row <= cell_of(neighbours, box.north_m); row++)
        for (int column = cell_of(neighbours, box.west_m);
             column <= cell_of(neighbours, box.east_m); column++)
            found =
                search_bucket(search, bucket_of(neighbours, lane, column, row), lane, box, found);
}

Nearby neighbours_of(Neighbours *neighbours, const Bundle *bundle, const Slot *slot,
                     const Lanes east_m, const Lanes north_m)
{
    if (!neighbours->hashed)
        return (Nearby){neighbours->everyone.items, neighbours->everyone.count};
    float margin_m = (float)bundle->plan->rules.separation_m;
    Search search = {neighbours, bundle->slots.items, slot, 0};
    for (size_t lane = 0; lane < bundle->members; lane++) {
        float x_m = slot->at.x_m[lane], y_m = slot->at.y_m[lane];
        if (slot->present[lane])
            search_lane(&search, lane,
                        (Box){x_m + MIN(east_m[lane], 0) - margin_m,
                              x_m + MAX(east_m[lane], 0) + margin_m,
                              y_m + MIN(north_m[lane], 0) - margin_m,
                              y_m + MAX(north_m[lane], 0) + margin_m});
    }
    return (Nearby){neighbours->found_list, search.rows};
}

void neighbours_clear(Neighbours *neighbours)
{
    ARRAY_CLEAR(&neighbours->active);
    ARRAY_CLEAR(&neighbours->everyone);
    ARRAY_CLEAR(&neighbours->buckets);
    ARRAY_CLEAR(&neighbours->people);
}
