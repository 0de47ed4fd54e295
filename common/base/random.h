/*
 * Seeded random numbers (SplitMix64). A stream is eight bytes, so every member, track or agent
 * can own one, and then no result depends on how work was spread over threads. Not for secrets.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A stream whose state is ahead by n strides is the same stream, n draws later. */
#define RANDOM_STRIDE 0x9e3779b97f4a7c15U

typedef struct {
    uint64_t state;
} Random;

static inline uint64_t random_bits(Random *random)
{
    uint64_t z = random->state += RANDOM_STRIDE;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* The stream that `key` names among those of `seed`. */
static inline Random random_stream(uint64_t seed, uint64_t key)
{
    Random mixer = {random_bits(&(Random){seed}) ^ key};
    return (Random){random_bits(&mixer)};
}

/* In [0, 1). */
static inline double random_uniform(Random *random)
{
    return (double)(int64_t)(random_bits(random) >> 11) * 0x1p-53;
}

/* In [0, bound). */
static inline uint32_t random_below(Random *random, uint32_t bound)
{
    return (uint32_t)(((random_bits(random) >> 32) * bound) >> 32);
}

/* Nearly normal, with no tails beyond 3.5, from one draw and with no branch: four uniforms' sum. */
static inline float random_bell(Random *random)
{
    uint64_t bits = random_bits(random);
    uint64_t pairs = (bits & 0x0000ffff0000ffffU) + ((bits >> 16) & 0x0000ffff0000ffffU);
    return (float)((int32_t)(pairs + (pairs >> 32)) - 2 * 0xffff) * (1.7320508F / 0x10000);
}

double random_normal(Random *random);
double random_exponential(Random *random); /* of mean 1 */
double random_gamma(Random *random, double shape);
uint32_t random_poisson(Random *random, double mean);
uint32_t random_binomial(Random *random, uint32_t trials, double chance);

/* An index, in proportion to `weights`, which need not add up to 1. */
size_t random_choice(Random *random, const double *weights, size_t count);

/* `value` rounded up or down so that it is right on average. */
int64_t random_round(Random *random, double value);
