/*
 * Who might be in a walker's way. In a crowd of hundreds every slot is screened, which takes a few
 * instructions for all of its lanes. In a larger one, each lane looks its own neighbours up in a
 * spatial hash, so that the cost grows with the crowd and not with its square.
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
    Lanes x_m, y_m;
} Places;

typedef const Footprints *const *Nearby; /* ends in NULL */

/* A zeroed one is ready for use. */
typedef struct {
    ARRAY(uint32_t) active; /* the slots with anyone present or due */

    /* The rest is private. */
    ARRAY(Places) places; /* [active slot]: close together, to stay in the cache */
    ARRAY(const Footprints *) nearby;
    bool hashed;
    uint32_t mask;
    float cells_per_m;
    ARRAY(uint32_t) buckets;    /* [lane][bucket]: the first person, from 1 */
    ARRAY(HashedPerson) people; /* [lane][active slot] */
    Footprints found[NEIGHBOURS_MOST];

} Neighbours;

/* Notes where everyone is as a tick begins. Slots must not be added until it ends. */
void neighbours_survey(Neighbours *neighbours, Bundle *bundle, int64_t tick);

/* At least all who are within the separation of these steps. It lasts until the next call. */
Nearby neighbours_of(Neighbours *neighbours, const Bundle *bundle, const Slot *slot,
                     const Lanes east_m, const Lanes north_m);

void neighbours_clear(Neighbours *neighbours);
