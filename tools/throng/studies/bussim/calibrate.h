/* Fits BusSim to the mean and spread of past runs, by the cross-entropy method. */
#pragma once

#include "tools/throng/studies/bussim/model.h"

typedef struct {
    int candidates; /* in each round, of which the best tenth are kept */
    int runs;       /* of each candidate */
} CalibrationEffort;

#define PUBLISHED_EFFORT ((CalibrationEffort){500, 15})

/* Sees `truth` only through the positions in 20 of its runs. `guess` gives the starting means. */
BusParameters bussim_calibrate(const BusParameters *truth, const BusParameters *guess,
                               CalibrationEffort effort, Random *random);
