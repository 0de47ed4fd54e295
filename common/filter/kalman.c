#include "filter/kalman.h"

#include <math.h>
#include <string.h>

#include "base/stats.h"
#include "base/vector.h"

/* The most steps that a remembered correlation averages over. */
#define MEMORY_STEPS 10.0F

/* A departure from memory of this many standard errors is believed by half. */
#define HALF_BELIEVED_ERRORS 6.0F

/* Chance correlations between slow quantities last too, so one of this many errors is halved. */
#define HALVED_ERRORS 2.7F

/* Of the chance error that looks new at each step, only this share is: the rest is real change. */
#define AVERAGED_AWAY 0.7F

/* A correlation that has really changed counts as no more than this in judging chance. */
#define MOST_COUNTED_ERRORS 3.0F

/* What one reading does to its own row; linked rows follow it by regression. */
typedef struct {
    size_t members;
    float *anomalies; /* the row, less its mean */
    float *changes;
    float variance;
} Correction;

typedef struct {
    float covariance, variance;
} RowMoments;

VECTORISED static RowMoments row_moments(const float *row, const float *anomalies, size_t members)
{
    /* Measuring from the first member keeps the sums small enough for a float. */
    float origin = row[0], sum = 0, squares = 0, products = 0;
#pragma omp simd reduction(+ : sum, squares, products)
    for (size_t i = 0; i < members; i++) {
        float value = row[i] - origin;
        sum += value;
        squares += value * value;
        products += value * anomalies[i];
    }
    float degrees = (float)members - 1;
    return (RowMoments){products / degrees, (squares - sum * sum / (float)members) / degrees};
}

VECTORISED static void add_scaled(float *row, const float *changes, float scale, size_t members)
{
#pragma omp simd
    for (size_t i = 0; i < members; i++)
        row[i] += scale * changes[i];
}

static bool plan_correction(const float *row, double value, double noise, Correction *correction)
{
    Moments prior = stats_moments(row, correction->members);
    if (!(prior.variance > 1e-12 * noise) || !isfinite(noise))
        return false;
    double gain = prior.variance / (prior.variance + noise);
    float shift = (float)(gain * (value - prior.mean));
    float narrowing = (float)(sqrt(1 - gain) - 1);
    for (size_t i = 0; i < correction->members; i++) {
        correction->anomalies[i] = row[i] - (float)prior.mean;
        correction->changes[i] = shift + narrowing * correction->anomalies[i];
    }
    correction->variance = (float)prior.variance;
    return true;
}

/* One reading's use of its series' memory. */
typedef struct {
    SeriesMemory *memory;
    float chance;        /* the variance of a sampled correlation that is really 0 */
    float halved;        /* the square of a remembered one that is believed by half */
    float change, count; /* sums, for how much the sampled ones moved since last time */
} Recall;

static Recall begin_recall(SeriesMemory *memory, size_t members)
{
    float chance = 1 / (float)members;
    float fresh = memory ? memory->freshness : 0;
    float lasting = 1 - AVERAGED_AWAY * fresh;
    return (Recall){memory, chance, HALVED_ERRORS * HALVED_ERRORS * lasting * chance, 0, 0};
}

static float recall_correlation(Recall *recall, size_t slot, float sampled)
{
    float *remembered = &recall->memory->correlations.items[slot];
    float *weight = &recall->memory->weights.items[slot];
    float departure = sampled - *remembered;
    float errors =
        departure * departure /
        (recall->chance * (1.001F - *remembered * *remembered) * (1.001F - sampled * sampled));
    recall->change += MIN(errors, MOST_COUNTED_ERRORS * MOST_COUNTED_ERRORS);
    recall->count++;
    float odds = errors / (HALF_BELIEVED_ERRORS * HALF_BELIEVED_ERRORS);
    odds *= odds * odds;

    *weight = MIN(*weight + 1, MEMORY_STEPS);
    *remembered += departure / (*weight + 2);
    float best = *remembered + odds / (1 + odds) * (sampled - *remembered);
    return best * best * best / (best * best + recall->halved);
}

static void end_recall(const Recall *recall)
{
    if (recall->memory && recall->count > 0)
        recall->memory->freshness +=
            (MIN(recall->change / recall->count, 1) - recall->memory->freshness) / MEMORY_STEPS;
}

static SeriesMemory *memory_of(Kalman *kalman, const Blocks *blocks, const BlockReading *reading)
{
    if (reading->series == 0)
        return NULL;
    while (kalman->series.count < reading->series)
        ARRAY_PUSH(&kalman->series, (SeriesMemory){0});
    SeriesMemory *memory = &kalman->series.items[reading->series - 1];

    size_t rows = 0;
    for (size_t i = 0; i < reading->link_count; i++)
        rows += blocks->blocks.items[blocks->links.items[reading->first_link + i].block].row_count;
    if (memory->correlations.count != rows) {
        ARRAY_CLEAR(&memory->correlations);
        ARRAY_CLEAR(&memory->weights);
        memory->correlations = (Floats){g_new0(float, rows), rows, rows};
        memory->weights = (Floats){g_new0(float, rows), rows, rows};
    }
    return memory;
}

static void apply_correction(Blocks *blocks, const BlockReading *reading,
                             const Correction *correction, SeriesMemory *memory)
{
    Recall recall = begin_recall(memory, blocks->members);
    size_t slot = 0;
    for (size_t i = 0; i < reading->link_count; i++) {
        BlockLink link = blocks->links.items[reading->first_link + i];
        Block block = blocks->blocks.items[link.block];
        for (size_t r = block.first_row; r < block.first_row + block.row_count; r++, slot++) {
            float *row = blocks_row(blocks, r);
            RowMoments moments = row_moments(row, correction->anomalies, blocks->members);
            if (!(moments.variance > 0))
                continue;
            float slope = moments.covariance / correction->variance;
            if (memory && r != reading->row) {
                float scale = sqrtf(moments.variance / correction->variance);
                slope = scale * recall_correlation(&recall, slot, CLAMP(slope / scale, -1, 1));
            }
            add_scaled(row, correction->changes, link.weight * slope, blocks->members);
        }
    }
    end_recall(&recall);
}

void kalman_update(Kalman *kalman, Blocks *blocks, const float *shares)
{
    g_autofree float *scratch = g_new(float, 2 * blocks->members);
    Correction correction = {blocks->members, scratch, scratch + blocks->members, 0};
    for (size_t i = 0; i < blocks->readings.count; i++) {
        const BlockReading *reading = &blocks->readings.items[i];
        double noise = reading->variance / (shares ? shares[i] : 1);
        if (plan_correction(blocks_row(blocks, reading->row), reading->value, noise, &correction))
            apply_correction(blocks, reading, &correction, memory_of(kalman, blocks, reading));
    }
}

Kalman kalman_copy(const Kalman *kalman)
{
    Kalman copy = {0};
    ARRAY_EACH (memory, &kalman->series) {
        SeriesMemory own = *memory;
        ARRAY_COPY(&own.correlations, &memory->correlations);
        ARRAY_COPY(&own.weights, &memory->weights);
        ARRAY_PUSH(&copy.series, own);
    }
    return copy;
}

void kalman_transfer(Kalman *kalman, Archive *archive)
{
    size_t count = archive_count(archive, kalman->series.count, 2 * sizeof(size_t));
    while (kalman->series.count < count)
        ARRAY_PUSH(&kalman->series, (SeriesMemory){0});
    ARRAY_EACH (memory, &kalman->series) {
        ARCHIVE_VALUE(archive, memory->freshness);
        ARCHIVE_ARRAY(archive, &memory->correlations);
        ARCHIVE_ARRAY(archive, &memory->weights);
        archive->failed |= memory->weights.count != memory->correlations.count;
    }
}

void kalman_clear(Kalman *kalman)
{
    ARRAY_EACH (memory, &kalman->series) {
        ARRAY_CLEAR(&memory->correlations);
        ARRAY_CLEAR(&memory->weights);
    }
    ARRAY_CLEAR(&kalman->series);
}
