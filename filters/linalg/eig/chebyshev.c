/* F(x) = -T_d((centre - x) / radius), where T_d is the Chebyshev polynomial and the interval is
 * the unwanted part of the spectrum. Its "growth" at x is acosh |F(x)|. */
#include "filters/linalg/eig/chebyshev.h"

#include "filters/linalg/eig/locked.h"

#include <math.h>

enum {
    MOST_DEGREE = 2001,
    LEAST_STEPS = 8, /* that the remaining passes must allow */
};

/* Growth at the lowest value. Up to the least, Lanczos on F needs hardly more passes than on B.
 * Beyond the most, the lowest pairs drown the others in rounding. */
static const double LEAST_GROWTH = 2;
static const double MOST_GROWTH = 7;
static const double MOST_GROWTH_ASKED = 10;

static double radius(eig_spectrum spectrum)
{
    return (spectrum.highest - spectrum.cut) / 2;
}

/* The growth at `value` for each degree. */
static double rate(eig_spectrum spectrum, double value)
{
    return acosh(1 + fmax(spectrum.cut - value, 0) / radius(spectrum));
}

/* The distance outside the interval at which |F| has this size. */
static double distance(const eig_filter *filter, double size)
{
    double half = sinh(acosh(size) / filter->degree / 2);
    return 2 * half * half * radius(filter->spectrum);
}

/* F magnifies the error of the locked vectors before they are projected out. */
static double most_for_locked(const eig_solver *solver, eig_spectrum spectrum)
{
    double most = MOST_DEGREE;
    for (int64_t i = 0; i < solver->locked.columns; i++) {
        eig_pair pair = solver->pairs[i];
        if (pair.value >= spectrum.cut)
            break;
        double error = fmax(pair.residual, eig_rounding(solver)) / (spectrum.cut - pair.value);
        double size = fmin(fmax(0.01 / error, 10), 1e8);
        most = fmin(most, acosh(size) / rate(spectrum, pair.value));
    }
    return most;
}

/* A search takes a few steps whatever the degree, and then about 1 / (degree rate) times as many.
 * The balanced degree minimises their cost. An odd degree sends whatever lies above the interval
 * to the unwanted end of F's spectrum. */
static int choose_degree(const eig_solver *solver, eig_spectrum spectrum)
{
    double each = rate(spectrum, spectrum.lowest);
    double most =
        fmin(most_for_locked(solver, spectrum), (double)eig_passes_left(solver) / LEAST_STEPS);
    if (solver->options.degree > 0)
        return (int)fmin(solver->options.degree, fmin(most, MOST_GROWTH_ASKED / each));

    double balanced = sqrt(12 * solver->plan.step_seconds / solver->plan.pass_seconds / each);
    double degree = fmin(fmax(balanced, LEAST_GROWTH / each), fmin(most, MOST_GROWTH / each));
    return ((int)degree - 1) | 1;
}

eig_filter eig_filter_design(const eig_solver *solver, eig_spectrum spectrum)
{
    eig_filter plain = {1, spectrum};
    double spread = spectrum.highest - spectrum.lowest;
    if (!(spread > 1e6 * eig_rounding(solver) && spectrum.cut < spectrum.lowest + spread / 2))
        return plain;
    eig_filter filter = {choose_degree(solver, spectrum), spectrum};
    if (filter.degree < 2)
        return plain;

    /* A cut with room to spare costs nothing until the least growth is reached. */
    double reach = tanh(LEAST_GROWTH / filter.degree / 2);
    filter.spectrum.cut = fmax(spectrum.cut, spectrum.lowest + reach * reach * spread);
    return filter;
}

weir_vectors *eig_filter_apply(eig_solver *solver, const eig_filter *filter, weir_vectors *x)
{
    if (filter->degree == 1)
        return eig_multiply(solver, x);
    double slope = -solver->scale / radius(filter->spectrum);
    double offset = 1 + filter->spectrum.cut / radius(filter->spectrum);
    weir_vectors *previous = weir_stream_retain(x);
    weir_vectors *current = weir_laf_spmm(solver->laf, slope, x, offset, 0, NULL);
    for (int degree = 2; degree <= filter->degree; degree++) {
        double sign = degree == filter->degree ? -1 : 1;
        weir_vectors *next = weir_laf_spmm(solver->laf, 2 * sign * slope, current,
                                           2 * sign * offset, -sign, previous);
        weir_stream_release(previous);
        previous = current;
        current = next;
    }
    weir_stream_release(previous);
    return current;
}

eig_pair eig_filter_invert(const eig_filter *filter, double value, double residual)
{
    if (filter->degree == 1)
        return (eig_pair){value, residual};
    if (value >= -1)
        return (eig_pair){filter->spectrum.cut, INFINITY};

    /* The vector's error is spread over the interval, where F swings between -1 and 1. On
     * average it lies a little over half way to the far end. */
    double original = filter->spectrum.cut - distance(filter, -value);
    double error = residual / sqrt(value * value - 1);
    return (eig_pair){original, 0.6 * error * (filter->spectrum.highest - original)};
}

double eig_filter_overshoot(const eig_filter *filter, double size)
{
    return filter->spectrum.highest + distance(filter, size);
}
