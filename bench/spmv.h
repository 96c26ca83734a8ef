#ifndef WEFT_BENCH_SPMV_H
#define WEFT_BENCH_SPMV_H

#include "cases.h"
#include "clock.h"

/* Collective. Checks and times Weft, and the peers that run on this job's device and ranks. */
bool measure_spmv(const bench *b, const spmv_case *c, weft_format format, result *r);

#endif
