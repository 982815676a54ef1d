/* The shape of a solve, chosen before it starts from LAF's cost model and the budget. */
#ifndef WEIR_EIG_PLAN_H
#define WEIR_EIG_PLAN_H

#include <weir/eig.h>
#include <weir/laf.h>

typedef enum eig_method {
    EIG_LANCZOS,
    EIG_LOBPCG,
    EIG_DENSE,
} eig_method;

typedef struct eig_plan {
    eig_method method;
    int width;
    int64_t basis; /* columns in the method's basis, a multiple of the width unless dense */
    int64_t batch; /* the most pairs that one search converges */
    bool filtered; /* whether Lanczos may use a degree above 1 */

    weir_laf_demand demand;
    int64_t dense_bytes;  /* the driver's own small matrices */
    int64_t least_memory; /* those and LAF's share */

    /* Modelled seconds. */
    double pass_seconds;
    double step_seconds; /* all that one step does beside its passes */
    double seconds;      /* the whole solve, on a spectrum of middling difficulty */
} eig_plan;

/* The quickest plan that fits the budget; if none does, the smallest. The same on all ranks. */
eig_plan eig_plan_choose(weir_session *session, const weir_matrix_facts *facts,
                         const weir_eig_options *options);

/* Whether the options leave the method open. */
bool eig_free_choice(const weir_eig_options *options);

/* The Ritz vectors that a Lanczos restart keeps: usually, and at most. */
int64_t eig_plan_kept(const eig_plan *plan);
int64_t eig_plan_most_kept(const eig_plan *plan);

/* Turns a plan for Lanczos into one for LOBPCG within the same demand. */
void eig_plan_switch_to_lobpcg(eig_plan *plan);

/* Modelled seconds for the eigenpairs of a dense matrix. */
double eig_dense_seconds(int64_t order);

#endif
