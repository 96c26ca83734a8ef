/* The figures of one case, as a JSON line or as rows of a table. */
#ifndef WEFT_BENCH_RESULT_H
#define WEFT_BENCH_RESULT_H

#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_TIMES = 24
};

typedef struct named_time {
    char name[48];
    double us;
} named_time;

typedef struct named_count {
    char name[48];
    int64_t iterations;
} named_count;

typedef struct result {
    const char *suite, *size_name, *device, *hardware;
    char name[256];
    int count;
    named_time times[MAX_TIMES];
    int solver_count;
    named_count solvers[MAX_TIMES];
    int64_t size, plan_bytes;
    double plan_seconds;
    bool fits_in_cache;
    char layout[2048];
} result;

/* A name that is there already keeps the lower time. */
void result_add(result *r, const char *name, const char *suffix, double us);
void result_set_iterations(result *r, const char *name, int64_t iterations);
/* 0 if there is none. */
double result_time(const result *r, const char *name);

void result_print(const result *r, bool as_json);

/* Adds the times and iterations of a JSON line, and takes its other figures if `r` has none yet. */
bool result_merge(result *r, const char *line);

#endif
