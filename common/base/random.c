#include "base/random.h"

#include <math.h>

/* Leva's ratio of uniforms: it keeps no state, and seldom needs the logarithm. */
double random_normal(Random *random)
{
    for (;;) {
        uint64_t bits = random_bits(random);
        double u = ((double)(uint32_t)(bits >> 32) + 0.5) * 0x1p-32;
        double v = 1.7156 * (((double)(uint32_t)bits + 0.5) * 0x1p-32 - 0.5);
        double x = u - 0.449871;
        double y = fabs(v) + 0.386595;
        double q = x * x + y * (0.196 * y - 0.25472 * x);
        if (q < 0.27597 || (q <= 0.27846 && v * v <= -4 * log(u) * u * u))
            return v / u;
    }
}

double random_exponential(Random *random)
{
    return -log(1 - random_uniform(random));
}

/* Marsaglia and Tsang's method. */
double random_gamma(Random *random, double shape)
{
    double scale = shape < 1 ? pow(1 - random_uniform(random), 1 / shape) : 1;
    double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
    for (;;) {
        double x = random_normal(random);
        double root = 1 + x / sqrt(9 * d);
        double v = root * root * root;
        if (v > 0 && -random_exponential(random) < x * x / 2 + d - d * v + d * log(v))
            return scale * d * v;
    }
}

static uint32_t poisson_by_inversion(Random *random, double mean)
{
    double left = random_uniform(random);
    double chance = exp(-mean);
    uint32_t count = 0;
    while (left > chance && chance > 0) {
        left -= chance;
        chance *= mean / ++count;
    }
    return count;
}

/* Hörmann's transformed rejection, whose cost does not grow with the mean. */
static uint32_t poisson_by_rejection(Random *random, double mean)
{
    double b = 0.931 + 2.53 * sqrt(mean);
    double a = -0.059 + 0.02483 * b;
    for (;;) {
        double u = random_uniform(random) - 0.5;
        double v = random_uniform(random);
        double edge = 0.5 - fabs(u);
        double count = floor((2 * a / edge + b) * u + mean + 0.43);
        if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2))
            return (uint32_t)count;
        if (count < 0 || (edge < 0.013 && v > edge))
            continue;
        int sign = 0;
        double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b);
        if (log(height) <= count * log(mean) - mean - lgamma_r(count + 1, &sign))
            return (uint32_t)count;
    }
}

uint32_t random_poisson(Random *random, double mean)
{
    if (!(mean > 0))
        return 0;
    return mean < 10 ? poisson_by_inversion(random, mean)
                     : poisson_by_rejection(random, fmin(mean, 1e9));
}

uint32_t random_binomial(Random *random, uint32_t trials, double chance)
{
    /* The middle one of many uniform draws is beta-distributed, which halves the problem. */
    uint32_t successes = 0;
    while (trials > 32) {
        uint32_t rank = trials / 2 + 1;
        double below = random_gamma(random, rank);
        double middle = below / (below + random_gamma(random, trials + 1 - rank));
        if (middle >= chance) {
            trials = rank - 1;
            chance /= middle;
        } else {
            successes += rank;
            trials -= rank;
            chance = (chance - middle) / (1 - middle);
        }
    }
    for (uint32_t i = 0; i < trials; i++)
        successes += random_uniform(random) < chance;
    return successes;
}

size_t random_choice(Random *random, const double *weights, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i];
    double left = random_uniform(random) * total;
    size_t chosen = 0;
    for (size_t i = 0; i < count && left >= 0; i++) {
        if (weights[i] > 0)
            chosen = i;
        left -= weights[i];
    }
    return chosen;
}

int64_t random_round(Random *random, double value)
{
    return (int64_t)floor(value + random_uniform(random));
}
