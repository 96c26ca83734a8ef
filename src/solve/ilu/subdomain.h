/* The square part of a matrix that one rank factorises. */
#ifndef WEFT_SOLVE_ILU_SUBDOMAIN_H
#define WEFT_SOLVE_ILU_SUBDOMAIN_H

#include "sparse/csr/host_csr.h"
#include "sparse/partition/lookup.h"

/* Its unknowns are the rank's own and those of the overlap, in the order of the whole matrix. It
 * starts zeroed, and is freed on failure too. */
typedef struct weft_ilu_domain {
    weft_host_csr a;     /* with its own numbers for the columns */
    int64_t first_own;   /* among its unknowns */
    weft_lookup sources; /* finds each of its equations among the rows of the whole matrix */
} weft_ilu_domain;

typedef struct weft_ilu_domain_options {
    bool overlaps; /* by one layer */
    bool matches;  /* an unknown gets the equation of weft_match_equations, and not its own */
} weft_ilu_domain_options;

/* Collective. */
weft_status weft_ilu_domain_make(const weft_context *ctx, const weft_device_csr *csr,
                                 weft_ilu_domain_options options, weft_ilu_domain *d);
void weft_ilu_domain_free(weft_ilu_domain *d);

#endif
