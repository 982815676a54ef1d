/* The dense eigensolver against a closed form. */
#include "tests/unit/kernels/support.h"

#include <glob.h>
#include <math.h>
#include <sched.h>
#include <weir/dense.h>

static size_t thread_count(void)
{
    glob_t found;
    ck_assert_int_eq(glob("/proc/self/task/*", 0, NULL, &found), 0);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static int allowed_cpus(void)
{
    cpu_set_t allowed;
    ck_assert_int_eq(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    return CPU_COUNT(&allowed);
}

START_TEST(a_path_has_sine_eigenvectors_and_needs_no_thread)
{
    enum {
        ORDER = 150
    };
    static double matrix[ORDER][ORDER];
    double values[ORDER];
    for (int i = 1; i < ORDER; i++)
        matrix[i][i - 1] = matrix[i - 1][i] = -1.0;
    matrix[0][0] = -1.0;
    size_t threads = thread_count();
    int cpus = allowed_cpus();
    ck_assert_pstr_eq(weir_dense_eigh(ORDER, &matrix[0][0], values), NULL);
    ck_assert_uint_le(thread_count(), threads);
    ck_assert_int_eq(allowed_cpus(), cpus);

    /* With one end free, the eigenvector matrix is not its own transpose. */
    for (int k = 0; k < ORDER; k++) {
        double angle = M_PI * (2 * k + 1) / (2 * ORDER + 1);
        double overlap = 0.0;
        for (int i = 0; i < ORDER; i++)
            overlap += matrix[i][k] * sin(angle * (ORDER - i));
        ck_assert_double_eq_tol(values[k], -2.0 * cos(angle), 1e-13);
        ck_assert_double_eq_tol(fabs(overlap), sqrt(2.0 * ORDER + 1.0) / 2.0, 1e-10);
    }
}
END_TEST

START_TEST(values_that_are_not_finite_are_refused)
{
    double values[2];
    ck_assert_ptr_nonnull(weir_dense_eigh(2, (double[]){1.0, NAN, NAN, 1.0}, values));
    ck_assert_ptr_nonnull(weir_dense_eigh(2, (double[]){1.0, 0.0, 0.0, INFINITY}, values));
    ck_assert_ptr_null(weir_dense_eigh(0, NULL, NULL));
}
END_TEST

TCase *dense_case(void)
{
    TCase *tests = tcase_create("dense");
    tcase_add_test(tests, a_path_has_sine_eigenvectors_and_needs_no_thread);
    tcase_add_test(tests, values_that_are_not_finite_are_refused);
    return tests;
}
