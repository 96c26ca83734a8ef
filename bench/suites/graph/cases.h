/* The kinds of case of suite graph. Each function is collective. */
#ifndef WEFT_BENCH_SUITES_GRAPH_CASES_H
#define WEFT_BENCH_SUITES_GRAPH_CASES_H

#include "suite.h"

bool measure_chains(const bench *b, int chains, int length, bool spins, result *r);
bool measure_planning(const bench *b, int nodes, result *r);
bool measure_heat(const bench *b, int n, result *r);
bool measure_water(const bench *b, int n, result *r);

#endif
