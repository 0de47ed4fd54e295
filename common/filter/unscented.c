#include "filter/unscented.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

#include "base/stats.h"

/* Directions with less than this share of the largest variance are rounding error. */
#define NEGLIGIBLE_VARIANCE 1e-9

/* Matrices are row-major. Rows are scaled to unit variance, so that their units do not matter. */
typedef struct {
    int rows, members, pairs;
    Doubles storage;
    double *means, *scales, *eigenvalues;
    double *anomalies;                         /* rows by members */
    double *directions, *points;               /* rows by pairs */
    double *wanted, *present, *left, *product; /* rows by rows */
} Workspace;

static void lay_out(Workspace *work, size_t rows, size_t members)
{
    size_t pairs = members / 2;
    work->rows = (int)rows;
    work->members = (int)members;
    work->pairs = (int)pairs;
    work->means = ARRAY_RESERVE(&work->storage, rows * (3 + members + 2 * pairs + 4 * rows));
    work->scales = work->means + rows;
    work->eigenvalues = work->scales + rows;
    work->anomalies = work->eigenvalues + rows;
    work->directions = work->anomalies + rows * members;
    work->points = work->directions + rows * pairs;
    work->wanted = work->points + rows * pairs;
    work->present = work->wanted + rows * rows;
    work->left = work->present + rows * rows;
    work->product = work->left + rows * rows;
}

static void outer_product(const double *a, int rows, int columns, double scale, double *out)
{
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, rows, columns, scale, a, columns, a,
                columns, 0, out, rows);
}

static void multiply(const double *square, const double *b, int rows, int columns, double *out)
{
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, columns, rows, 1, square, rows, b,
                columns, 0, out, columns);
}

/* Raises a symmetric matrix, which is overwritten, to a power within its own range. */
static bool matrix_power(Workspace *work, double *matrix, double power, double *out)
{
    int n = work->rows;
    if (LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'U', n, matrix, n, work->eigenvalues) != 0)
        return false;
    for (int k = 0; k < n; k++) {
        double value = work->eigenvalues[k];
        bool real = value > NEGLIGIBLE_VARIANCE * work->eigenvalues[n - 1] && value > 0;
        cblas_dscal(n, real ? pow(value, power / 2) : 0, matrix + (ptrdiff_t)k * n, 1);
    }
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, n, n, n, 1, matrix, n, matrix, n, 0, out,
                n);
    return true;
}

static void read_block(Workspace *work, const Blocks *blocks, Block block)
{
    size_t pairs = blocks->members / 2;
    for (size_t r = 0; r < block.row_count; r++) {
        const float *row = blocks_row(blocks, block.first_row + r);
        Moments moments = stats_moments(row, blocks->members);
        work->means[r] = moments.mean;
        work->scales[r] = sqrt(moments.variance);
        double *anomalies = work->anomalies + r * blocks->members;
        for (size_t i = 0; i < blocks->members; i++)
            anomalies[i] = moments.variance > 0 ? (row[i] - moments.mean) / work->scales[r] : 0;
        for (size_t k = 0; k < pairs; k++)
            work->directions[r * pairs + k] = anomalies[2 * k];
    }
}

/* points = wanted^(1/2) present^(-1/2) directions */
static bool find_points(Workspace *work)
{
    int n = work->rows;
    outer_product(work->anomalies, n, work->members, 1, work->wanted);
    outer_product(work->directions, n, work->pairs, 2, work->present);
    if (!matrix_power(work, work->wanted, 0.5, work->left) ||
        !matrix_power(work, work->present, -0.5, work->wanted))
        return false;
    multiply(work->left, work->wanted, n, n, work->product);
    multiply(work->product, work->directions, n, work->pairs, work->points);
    return true;
}

static void write_block(const Workspace *work, Blocks *blocks, Block block)
{
    size_t pairs = blocks->members / 2;
    for (size_t r = 0; r < block.row_count; r++) {
        float *row = blocks_row(blocks, block.first_row + r);
        row[blocks->members - 1] = (float)work->means[r];
        for (size_t k = 0; k < pairs; k++) {
            double offset = work->scales[r] * work->points[r * pairs + k];
            row[2 * k] = (float)(work->means[r] + offset);
            row[2 * k + 1] = (float)(work->means[r] - offset);
        }
    }
}

void unscented_redraw(Blocks *blocks)
{
    Workspace work = {0};
    ARRAY_EACH (block, &blocks->blocks) {
        if (block->row_count == 0)
            continue;
        lay_out(&work, block->row_count, blocks->members);
        read_block(&work, blocks, *block);
        /* If the factorisation fails, the members as they stand have the right moments too. */
        if (find_points(&work))
            write_block(&work, blocks, *block);
    }
    ARRAY_CLEAR(&work.storage);
}
