/* The direct solver of a build without MUMPS: it names what is missing. */
#include "comm/mumps.h"

static weft_status refuse(void) {
    return WEFT_FAIL(WEFT_ERR_FILE, "this Weft was built without MUMPS: install it (Debian's "
                                    "libmumps-seq-dev, and libmumps-dev for several ranks), and "
                                    "build Weft again");
}

weft_status weft_mumps_open(const weft_context *ctx, weft_mumps_options options,
                            weft_mumps **opened) {
    (void)ctx, (void)options;
    *opened = NULL;
    return refuse();
}

weft_status weft_mumps_analyse(weft_mumps *m, const weft_mumps_matrix *matrix,
                               weft_fill_ordering ordering, weft_mumps_facts *facts) {
    (void)m, (void)matrix, (void)ordering, (void)facts;
    return refuse();
}

weft_status weft_mumps_factorize(weft_mumps *m, const weft_mumps_matrix *matrix,
                                 weft_mumps_facts *facts) {
    (void)m, (void)matrix, (void)facts;
    return refuse();
}

weft_status weft_mumps_solve(weft_mumps *m, double *vector) {
    (void)m, (void)vector;
    return refuse();
}

void weft_mumps_close(weft_mumps *m) {
    (void)m;
}
