/* The cases of suite spmv: GENERATOR or file:PATH, then
 * [/f32|/f64|/c64|/c128][/xVECTORS][/unsymmetric|/constant][@RANKS]. */
#ifndef WEFT_BENCH_SUITES_SPMV_CASES_H
#define WEFT_BENCH_SUITES_SPMV_CASES_H

#include "cases/product.h"
#include "suite.h"

typedef struct spmv_case {
    char source[4096];
    weft_type type; /* real */
    bool is_complex, is_unsymmetric, is_constant;
    int vectors; /* interleaved; 0 for the product with one */
    int ranks;   /* 0 leaves them open */
} spmv_case;

/* A file that is not found as it is named is looked for among the test data. */
spmv_case parse_case(const char *name);

void list_spmv_cases(job *j, case_list *list);

/* These are collective. The first loads and plans the case, and fills x. */
bool prepare_product(const bench *b, const spmv_case *c, product *p);
bool check_product(job *j, const product *p, const contender *who);
void note_product(job *j, const product *p, result *r);

#endif
