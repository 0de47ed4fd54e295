#include "sim/concourse/neighbours.h"

#include <string.h>

#include "base/vector.h"

#define ROUNDING_M 0.01F /* so that nobody at the very edge of reach is missed */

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
}

VECTORISED void neighbours_survey(Neighbours *neighbours, Bundle *bundle, int64_t tick)
{
    ARRAY_RESERVE(&neighbours->active, bundle->slots.count);
    ARRAY_RESERVE(&neighbours->places, bundle->slots.count);
    ARRAY_RESERVE(&neighbours->nearby, bundle->slots.count + 1);
    size_t count = 0, people = 0;
    for (uint32_t index = 0; index < bundle->slots.count; index++) {
        Slot *slot = &bundle->slots.items[index];
        size_t present = lanes_count(slot->present);
        if (present == 0 && slot->due_tick != tick)
            continue;
        people += present;
        Places *places = &neighbours->places.items[count];
        int32_t due = slot->due_tick == tick;
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++) {
            float x_m = slot->at.x_m[lane];
            places->x_m[lane] = slot->present[lane] | due ? x_m : NOWHERE_M;
            slot->at.was_x_m[lane] = slot->present[lane] ? x_m : NOWHERE_M;
            places->y_m[lane] = slot->at.was_y_m[lane] = slot->at.y_m[lane];
        }
        neighbours->active.items[count++] = index;
    }
    neighbours->active.count = count;
    neighbours->hashed = count * count > SLOTS_PER_LOOK_UP * MAX(people, count);
    if (neighbours->hashed)
        hash_people(neighbours, bundle);
}

static float margin_m_of(const Bundle *bundle)
{
    return (float)bundle->plan->rules.separation_m + ROUNDING_M;
}

/* Around the middle of each step, just holding all within the separation of any part of it. */
typedef struct {
    Lanes x_m, y_m, squared_radius_m2;
} Discs;

/* A bit for each of these slots that has anyone in a disc. */
INLINE uint32_t screen(const Discs *discs, const Places *places, size_t count)
{
    uint32_t bits[LANES] = {0}, any = 0;
    for (size_t i = count; i-- > 0;) {
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++) {
            float east_m = places[i].x_m[lane] - discs->x_m[lane];
            float north_m = places[i].y_m[lane] - discs->y_m[lane];
            bool inside = east_m * east_m + north_m * north_m <= discs->squared_radius_m2[lane];
            bits[lane] = bits[lane] << 1 | inside;
        }
    }
#pragma omp simd reduction(| : any)
    for (size_t lane = 0; lane < LANES; lane++)
        any |= bits[lane];
    return any;
}

INLINE void draw_discs(Discs *discs, const Slot *slot, const Steps *steps, float margin_m)
{
#pragma omp simd
    for (size_t lane = 0; lane < LANES; lane++) {
        float half_m = steps->length_m[lane] / 2, radius_m = margin_m + half_m;
        discs->x_m[lane] = slot->at.x_m[lane] + half_m * steps->heading_x[lane];
        discs->y_m[lane] = slot->at.y_m[lane] + half_m * steps->heading_y[lane];
        discs->squared_radius_m2[lane] = slot->present[lane] ? radius_m * radius_m : -1;
    }
}

VECTORISED void neighbours_screen(const Neighbours *neighbours, const Bundle *bundle, Squad *squad)
{
    size_t count = neighbours->active.count;
    for (size_t i = 0; i < squad->count && !neighbours->hashed; i++) {
        Discs discs;
        draw_discs(&discs, squad->slots[i], &squad->steps[i], margin_m_of(bundle));
        for (size_t first = 0; first < count; first += SLOTS_PER_WORD)
            squad->near[i][first / SLOTS_PER_WORD] = screen(
                &discs, neighbours->places.items + first, MIN(count - first, SLOTS_PER_WORD));
    }
}

static size_t list_screened(Neighbours *neighbours, const Bundle *bundle, const Slot *slot,
                            const uint32_t *near)
{
    size_t found = 0;
    for (size_t first = 0; first < neighbours->active.count; first += SLOTS_PER_WORD)
        for (uint32_t bits = *near++; bits; bits &= bits - 1) {
            const Slot *other =
                &bundle->slots.items[neighbours->active.items[first + (size_t)__builtin_ctz(bits)]];
            neighbours->nearby.items[found] = &other->at;
            found += other != slot;
        }
    return found;
}

typedef struct {
    float west_m, east_m, south_m, north_m;
} Box;

/*
 * All lanes' chains are followed together, from one queue and without branches, so that the
 * processor can wait for many cache misses at once.
 */
enum { MOST_QUEUED = 4 * NEIGHBOURS_MOST * LANES };

typedef struct {
    uint32_t person, lane; /* `person` counts from 1 */
} Lead;

typedef struct {
    Lead items[MOST_QUEUED + 1];
    size_t count;
} Leads;

static void add_lead_if(Leads *leads, bool wanted, uint32_t person, size_t lane)
{
    leads->items[leads->count] = (Lead){person, (uint32_t)lane};
    leads->count += wanted & (leads->count < MOST_QUEUED);
}

/* Taking at least two cells each way, needed or not, makes the loops predictable. */
static void queue_buckets(const Neighbours *neighbours, size_t lane, Box box, Leads *queue)
{
    int west = cell_of(neighbours, box.west_m), south = cell_of(neighbours, box.south_m);
    int east = MAX(cell_of(neighbours, box.east_m), west + 1);
    int north = MAX(cell_of(neighbours, box.north_m), south + 1);
    for (int row = south; row <= north; row++)
        for (int column = west; column <= east; column++) {
            uint32_t first = neighbours->buckets.items[bucket_of(neighbours, lane, column, row)];
            add_lead_if(queue, first != 0, first, lane);
        }
}

static void follow_chains(const Neighbours *neighbours, size_t own, const Box *boxes, Leads *queue,
                          Leads *hits)
{
    for (size_t i = 0; i < queue->count; i++) {
        Lead lead = queue->items[i];
        HashedPerson person = neighbours->people.items[lead.person - 1];
        const Box *box = &boxes[lead.lane];
        bool hit = (person.slot != own) & (person.x_m >= box->west_m) &
                   (person.x_m <= box->east_m) & (person.y_m >= box->south_m) &
                   (person.y_m <= box->north_m);
        add_lead_if(hits, hit, lead.person, lead.lane);
        add_lead_if(queue, person.next != 0, person.next, lead.lane);
    }
}

/* Each lane's k-th neighbour goes in row k. Returns the number of rows. */
static size_t gather_hits(Neighbours *neighbours, const Bundle *bundle, const Leads *hits)
{
    size_t rows = 0, in_lane[LANES] = {0};
    for (const Lead *hit = hits->items; hit < hits->items + hits->count; hit++) {
        size_t row = in_lane[hit->lane]++;
        if (row >= NEIGHBOURS_MOST)
            continue;
        Footprints *found = &neighbours->found[row];
        if (row == rows) {
            neighbours->nearby.items[rows++] = found;
            for (size_t lane = 0; lane < LANES; lane++)
                found->was_x_m[lane] = NOWHERE_M;
        }
        const Footprints *other =
            &bundle->slots.items[neighbours->people.items[hit->person - 1].slot].at;
        found->x_m[hit->lane] = other->x_m[hit->lane];
        found->y_m[hit->lane] = other->y_m[hit->lane];
        found->was_x_m[hit->lane] = other->was_x_m[hit->lane];
        found->was_y_m[hit->lane] = other->was_y_m[hit->lane];
    }
    return rows;
}

static size_t search_all(Neighbours *neighbours, const Bundle *bundle, const Slot *slot,
                         const Steps *steps)
{
    float margin_m = margin_m_of(bundle);
    Box boxes[LANES];
    Leads queue, hits;
    queue.count = hits.count = 0;
    for (size_t lane = 0; lane < bundle->members; lane++) {
        float east_m = steps->length_m[lane] / 2 * steps->heading_x[lane];
        float north_m = steps->length_m[lane] / 2 * steps->heading_y[lane];
        float x_m = slot->at.x_m[lane] + east_m, y_m = slot->at.y_m[lane] + north_m;
        float half_x_m = fabsf(east_m) + margin_m, half_y_m = fabsf(north_m) + margin_m;
        boxes[lane] = (Box){x_m - half_x_m, x_m + half_x_m, y_m - half_y_m, y_m + half_y_m};
        if (slot->present[lane])
            queue_buckets(neighbours, lane, boxes[lane], &queue);
    }
    follow_chains(neighbours, (size_t)(slot - bundle->slots.items), boxes, &queue, &hits);
    return gather_hits(neighbours, bundle, &hits);
}

Nearby neighbours_of(Neighbours *neighbours, const Bundle *bundle, const Squad *squad, size_t index)
{
    const Slot *slot = squad->slots[index];
    size_t found = 0;
    if (bundle->plan->rules.separation_m > 0)
        found = neighbours->hashed ? search_all(neighbours, bundle, slot, &squad->steps[index])
                                   : list_screened(neighbours, bundle, slot, squad->near[index]);
    neighbours->nearby.items[found] = NULL;
    return neighbours->nearby.items;
}

void neighbours_clear(Neighbours *neighbours)
{
    ARRAY_CLEAR(&neighbours->active);
    ARRAY_CLEAR(&neighbours->places);
    ARRAY_CLEAR(&neighbours->nearby);
    ARRAY_CLEAR(&neighbours->buckets);
    ARRAY_CLEAR(&neighbours->people);
}
