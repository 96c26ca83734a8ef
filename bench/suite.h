/* The interface of a benchmark suite, and the suites. */
#ifndef WEFT_BENCH_SUITE_H
#define WEFT_BENCH_SUITE_H

#include "clock.h"

enum {
    MAX_DEFAULT_CASES = 160,
    ANY_RANKS = 0
};

typedef struct case_list {
    int count;
    char names[MAX_DEFAULT_CASES][128];
} case_list;

/* `names` ends with null. */
void add_cases(case_list *list, const char *const *names);

typedef struct suite {
    const char *name;
    const char *size_name; /* what the size of a result counts */
    /* Those with a target on the job's device. */
    void (*list_cases)(job *j, case_list *list);
    /* How many the case needs, or ANY_RANKS. */
    int (*ranks_of)(const job *j, const char *name);
    /* Collective. Checks and times Weft, and the peers that run on this job's device and ranks. */
    bool (*measure)(bench *b, const char *name, result *r);
} suite;

int on_one_rank(const job *j, const char *name);

extern const suite spmv_suite, plan_suite, planner_suite, solve_suite, solution_suite,
    stencil_suite, diffusion_suite, gemm_suite, exchange_suite, graph_suite;

/* The number in a case that is `prefix`, a number from 1 to `most` and `suffix`, or else 0. */
int64_t number_in_case(const char *name, const char *prefix, const char *suffix, int64_t most);

#endif
