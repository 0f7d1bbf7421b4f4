#include "blas/level2.h"

#include "base/bare/random.h"

#include <math.h>
#include <string.h>

enum { CBLAS_NON_UNIT = 131 };
static const char *const names[] = {[LEVEL2_DSYMV] = "dsymv", [LEVEL2_DTRSV] = "dtrsv"};

bool level2_prepare(struct level2 *problem, const struct blas *blas, enum level2_routine which,
                    uint64_t seed, struct error *error)
{
    *problem = (struct level2){which,
                               spelling_find(blas->library, blas->spelling, names[which]),
                               blas->spelling->fortran,
                               which == LEVEL2_DSYMV ? 15 : LEVEL2_MOST,
                               {0},
                               {0},
                               {0}};
    for (int64_t column = 0; column < problem->n; column++) {
        problem->given[column] = random_unit(&seed);
        for (int64_t row = 0; row <= column; row++)
            problem->matrix[row + column * problem->n] =
                random_unit(&seed) + (row == column ? LEVEL2_MOST : 0);
    }
    return problem->call || UNSUPPORTED(error, "this BLAS has no %s", names[which]);
}

void level2_call(struct level2 *problem)
{
    typedef void cblas_symv(int, int, int64_t, double, const double *, int64_t, const double *,
                            int64_t, double, double *, int64_t);
    typedef void cblas_trsv(int, int, int, int, int64_t, const double *, int64_t, double *,
                            int64_t);
    typedef void fortran_symv(const char *, const int64_t *, const double *, const double *,
                              const int64_t *, const double *, const int64_t *, const double *,
                              double *, const int64_t *, size_t);
    typedef void fortran_trsv(const char *, const char *, const char *, const int64_t *,
                              const double *, const int64_t *, double *, const int64_t *, size_t,
                              size_t, size_t);
    const int64_t n = problem->n;
    const int64_t step = 1;
    if (problem->which == LEVEL2_DSYMV) {
        if (problem->fortran)
            ((fortran_symv *)problem->call)("U", &n, &(double){1}, problem->matrix, &n,
                                            problem->given, &step, &(double){0}, problem->result,
                                            &step, 1);
        else
            ((cblas_symv *)problem->call)(CBLAS_COLUMN_MAJOR, CBLAS_UPPER, n, 1, problem->matrix, n,
                                          problem->given, step, 0, problem->result, step);
        return;
    }
    memcpy(problem->result, problem->given, sizeof problem->result);
    if (problem->fortran)
        ((fortran_trsv *)problem->call)("U", "N", "N", &n, problem->matrix, &n, problem->result,
                                        &step, 1, 1, 1);
    else
        ((cblas_trsv *)problem->call)(CBLAS_COLUMN_MAJOR, CBLAS_UPPER, CBLAS_NO_TRANS,
                                      CBLAS_NON_UNIT, n, problem->matrix, n, problem->result, step);
}

/* Both come to a product with the upper triangle, mirrored or not. */
bool level2_check(const struct level2 *problem, struct error *error)
{
    const bool symmetric = problem->which == LEVEL2_DSYMV;
    const double *vector = symmetric ? problem->given : problem->result;
    const double *product = symmetric ? problem->result : problem->given;
    for (int64_t row = 0; row < problem->n; row++) {
        double sum = 0;
        for (int64_t column = symmetric ? 0 : row; column < problem->n; column++)
            sum += vector[column] * problem->matrix[row <= column ? row + column * problem->n
                                                                  : column + row * problem->n];
        if (!(fabs(sum - product[row]) < 1e-10))
            return FAIL(error,
                        WRONG_RESULT
                        " from %s; is this build of the BLAS safe for concurrent callers?",
                        names[problem->which]);
    }
    return true;
}
