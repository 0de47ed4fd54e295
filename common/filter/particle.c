#include "filter/particle.h"

#include <math.h>
#include <string.h>

#include "base/stats.h"

/* Unless a block asks otherwise, tempering keeps this share of the members effective, or more. */
#define KEPT_SHARE 0.5

/*
 * Resampling adds chance error to each entry of a block's covariance, which in time drains whole
 * directions of their spread. A block gives up at most its members per entry, divided by this.
 */
#define MEMBERS_PER_COVARIANCE 4.0

/* Readings of a series come by the thousand, and each resampling costs diversity that they need. */
#define KEPT_SHARE_IN_SERIES 0.99

/* The kernel's width, in the block's own standard deviations. */
#define KERNEL_WIDTH 0.4

enum { TEMPERING_HALVINGS = 12 };

typedef struct {
    Blocks *blocks;
    size_t members;
    float *misfits;                   /* [block][member]: minus the log likelihood */
    float *weights, *spare, *mixture; /* [member] */
    uint32_t *partners;
} Resampler;

static const BlockLink *links_of(const Blocks *blocks, const BlockReading *reading)
{
    return blocks->links.items + reading->first_link;
}

/*
 * Misfits less that of the nearest point in the members' range. For a reading far outside it, a
 * float would otherwise round away the differences between members, which are all that counts.
 */
static void measure_misfits(const float *row, size_t members, double value, float precision,
                            float *misfits)
{
    float low = row[0], high = row[0];
#pragma omp simd reduction(min : low) reduction(max : high)
    for (size_t i = 0; i < members; i++) {
        low = MIN(low, row[i]);
        high = MAX(high, row[i]);
    }
    float nearest = (float)CLAMP(value, low, high), beyond = (float)(nearest - value);
    for (size_t i = 0; i < members; i++) {
        float miss = row[i] - nearest;
        misfits[i] = precision * miss * (miss + 2 * beyond);
    }
}

/* Adds each reading's misfit, times its share, to the blocks that it bears on. */
static void find_misfits(Resampler *resampler, const float *shares)
{
    const Blocks *blocks = resampler->blocks;
    size_t members = resampler->members;
    memset(resampler->misfits, 0, blocks->blocks.count * members * sizeof(float));
    for (size_t r = 0; r < blocks->readings.count; r++) {
        const BlockReading *reading = &blocks->readings.items[r];
        float precision = (float)(shares[r] / (2 * reading->variance));
        if (precision == 0)
            continue;
        measure_misfits(blocks_row(blocks, reading->row), members, reading->value, precision,
                        resampler->spare);
        for (size_t l = 0; l < reading->link_count; l++) {
            BlockLink link = links_of(blocks, reading)[l];
            float *misfits = resampler->misfits + link.block * members;
            for (size_t i = 0; i < members; i++)
                misfits[i] += link.weight * resampler->spare[i];
        }
    }
}

/* Sets weights that add up to 1, and returns the effective share of members. */
static double weigh(const float *misfits, size_t members, float temper, float *weights)
{
    float least = INFINITY, sum = 0, squares = 0;
    for (size_t i = 0; i < members; i++)
        least = misfits[i] < least ? misfits[i] : least;
    for (size_t i = 0; i < members; i++) {
        weights[i] = expf(temper * (least - misfits[i]));
        sum += weights[i];
        squares += weights[i] * weights[i];
    }
    for (size_t i = 0; i < members; i++)
        weights[i] /= sum;
    return (double)sum * sum / squares / (double)members;
}

/* The largest power of the likelihood, up to 1, that keeps `kept_share` of the members. */
static float find_temper(Resampler *resampler, size_t block, double kept_share)
{
    const float *misfits = resampler->misfits + block * resampler->members;
    if (weigh(misfits, resampler->members, 1, resampler->weights) >= kept_share)
        return 1;
    /* Normal misfits keep exp(-(temper * deviation)^2), which gives a first guess. */
    double deviation = sqrt(stats_moments(misfits, resampler->members).variance);
    float temper = (float)fmin(2 * sqrt(-log(kept_share)) / deviation, 1);
    for (int i = 0; i < TEMPERING_HALVINGS; i++) {
        temper *= (float)M_SQRT1_2;
        if (weigh(misfits, resampler->members, temper, resampler->weights) >= kept_share)
            return temper;
    }
    return 0; /* as when misfits overflow: the Kalman step takes the whole reading */
}

static double share_to_keep(const Blocks *blocks, size_t index, double least)
{
    Block block = blocks->blocks.items[index];
    if (block.kept_share > 0)
        return block.kept_share;
    double rows = MAX(block.row_count, 1);
    return fmax(least, 1 - (double)blocks->members / (MEMBERS_PER_COVARIANCE * rows * rows));
}

/* A reading is used no more than the most crowded of its blocks can bear. */
static void find_shares(Resampler *resampler, float *shares)
{
    const Blocks *blocks = resampler->blocks;
    double kept_share = KEPT_SHARE;
    for (size_t r = 0; r < blocks->readings.count; r++) {
        const BlockReading *reading = &blocks->readings.items[r];
        shares[r] = 1;
        if (reading->series && isfinite(reading->variance))
            kept_share = KEPT_SHARE_IN_SERIES;
    }
    find_misfits(resampler, shares);

    g_autofree float *tempers = g_new(float, blocks->blocks.count);
    for (size_t block = 0; block < blocks->blocks.count; block++)
        tempers[block] = find_temper(resampler, block, share_to_keep(blocks, block, kept_share));
    for (size_t r = 0; r < blocks->readings.count; r++) {
        const BlockReading *reading = &blocks->readings.items[r];
        for (size_t l = 0; l < reading->link_count; l++)
            shares[r] = fminf(shares[r], tempers[links_of(blocks, reading)[l].block]);
    }
}

/*
 * Systematic resampling. Survivors keep their own column, and all blocks share one offset, so that
 * neighbouring blocks with like weights make like choices and members stay whole.
 */
static void choose_parents(Resampler *resampler, double offset, uint32_t *parents)
{
    uint32_t *extras = resampler->partners;
    size_t members = resampler->members, extra_count = 0, drawn = 0;
    double reach = 0;
    for (uint32_t i = 0; i < members; i++) {
        reach += (double)resampler->weights[i] * (double)members;
        parents[i] = UINT32_MAX;
        for (; drawn < members && (double)drawn + offset < reach; drawn++) {
            if (parents[i] == i)
                extras[extra_count++] = i;
            parents[i] = i;
        }
    }
    for (uint32_t i = 0; i < members; i++)
        if (parents[i] == UINT32_MAX)
            parents[i] = extra_count ? extras[--extra_count] : i;
}

/* Copies one row from the parents, parts the copies, and restores its weighted moments. */
static void resample_row(Resampler *resampler, float *row, const uint32_t *parents)
{
    size_t members = resampler->members;
    double mean = 0, variance = 0, squared_weights = 0;
    for (size_t i = 0; i < members; i++)
        mean += (double)resampler->weights[i] * (row[i] - row[0]);
    mean += row[0];
    for (size_t i = 0; i < members; i++) {
        variance += resampler->weights[i] * (row[i] - mean) * (row[i] - mean);
        squared_weights += (double)resampler->weights[i] * resampler->weights[i];
    }
    variance /= fmax(1 - squared_weights, 1e-9);

    /* Another member's offset from the mean is noise with the block's own correlations. */
    const float keep = (float)sqrt(1 - KERNEL_WIDTH * KERNEL_WIDTH);
    float *drawn = resampler->spare;
    for (size_t i = 0; i < members; i++) {
        float own = row[parents[i]] - (float)mean;
        float other = row[parents[resampler->partners[i]]] - (float)mean;
        drawn[i] = parents[i] == i ? own : keep * own + resampler->mixture[i] * other;
    }
    Moments got = stats_moments(drawn, members);
    double scale = got.variance > 0 ? sqrt(variance / got.variance) : 0;
    for (size_t i = 0; i < members; i++)
        row[i] = (float)(mean + scale * (drawn[i] - got.mean));
}

static void resample_block(Resampler *resampler, size_t index, uint64_t seed)
{
    Blocks *blocks = resampler->blocks;
    size_t members = resampler->members;
    uint32_t *parents = blocks->parents.items + index * members;
    Random random = {seed};
    weigh(resampler->misfits + index * members, members, 1, resampler->weights);
    choose_parents(resampler, random_uniform(&random), parents);
    for (size_t i = 0; i < members; i++) {
        Random own = random_stream(seed, i);
        resampler->partners[i] = random_below(&own, (uint32_t)members);
        /* Only the sign is drawn: a normal factor would lengthen the tails at every step. */
        resampler->mixture[i] = (float)(random_below(&own, 2) ? KERNEL_WIDTH : -KERNEL_WIDTH);
    }
    Block block = blocks->blocks.items[index];
    for (size_t r = 0; r < block.row_count; r++)
        resample_row(resampler, blocks_row(blocks, block.first_row + r), parents);
}

void particle_resample(Blocks *blocks, Random *random, float *unused_shares)
{
    size_t members = blocks->members;
    size_t cells = blocks->blocks.count * members;
    g_autofree float *scratch = g_new(float, cells + 3 * members);
    g_autofree uint32_t *partners = g_new(uint32_t, members);
    Resampler resampler = {.blocks = blocks,
                           .members = members,
                           .weights = scratch,
                           .spare = scratch + members,
                           .mixture = scratch + 2 * members,
                           .misfits = scratch + 3 * members,
                           .partners = partners};
    ARRAY_RESERVE(&blocks->parents, cells);
    blocks->parents.count = cells;

    float *shares = unused_shares;
    find_shares(&resampler, shares);
    find_misfits(&resampler, shares);
    uint64_t seed = random_bits(random);
    for (size_t block = 0; block < blocks->blocks.count; block++)
        resample_block(&resampler, block, seed);
    for (size_t r = 0; r < blocks->readings.count; r++)
        unused_shares[r] = 1 - shares[r];
}
