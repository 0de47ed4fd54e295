/* Coarse location sequences, such as phone operators sell, as the zones of each visit in turn. */
#pragma once

#include "learn/history.h"

typedef struct {
    uint32_t zone;
    double from_s, to_s;
    bool first; /* of its visit */
} Spell;

typedef ARRAY(Spell) Spells;

/*
 * Adds to `spells`, from the options' CSV file of `visitor,time,zone`, in any order. Someone is
 * taken to change zone half-way between two rows. A visit ends at a zone that the site lacks, or at
 * a long gap.
 */
bool sequences_read(const Site *site, const FitOptions *options, Spells *spells, Error *error);
