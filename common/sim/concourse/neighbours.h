/*
 * Who might be in a walker's way. In a small crowd that is simply everyone, since testing a whole
 * slot takes a few instructions. In a large one, each lane looks its own neighbours up in a spatial
 * hash, and the cost grows with the crowd and not with its square.
 */
#pragma once

#include "sim/concourse/bundle.h"

/* Those beyond this many, in a crush, go unnoticed. */
enum { NEIGHBOURS_MOST = 32 };

typedef struct {
    float x_m, y_m;
    uint32_t slot, next; /* `next` counts from 1 */
} HashedPerson;

typedef struct {
    const Footprints *const *items; /* may include the walker's own */
    size_t count;
} Nearby;

/* A zeroed one is ready for use. */
typedef struct {
    ARRAY(uint32_t) active;             /* the slots with anyone present or due */
    ARRAY(const Footprints *) everyone; /* theirs */

    bool hashed; /* the rest is private */
    uint32_t mask;
    float cells_per_m;
    ARRAY(uint32_t) buckets;    /* [lane][bucket]: the first person, from 1 */
    ARRAY(HashedPerson) people; /* [lane][active slot] */
    Footprints found[NEIGHBOURS_MOST];
    const Footprints *found_list[NEIGHBOURS_MOST];
} Neighbours;

/* Notes where everyone is as a tick begins. Slots must not be added until it ends. */
void neighbours_survey(Neighbours *neighbours, Bundle *bundle, int64_t tick);

/* At least all who are within the separation of these steps. It lasts until the next call. */
Nearby neighbours_of(Neighbours *neighbours, const Bundle *bundle, const Slot *slot,
                     const Lanes east_m, const Lanes north_m);

void neighbours_clear(Neighbours *neighbours);
