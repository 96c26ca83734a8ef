/* Collecting, printing and merging the times of a case. */
#include "result.h"

#include "json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void result_add(result *r, const char *name, const char *suffix, double us) {
    named_time added = {.us = us};
    snprintf(added.name, sizeof added.name, "%s%s", name, suffix);
    int at = 0;
    while (at < r->count && strcmp(r->times[at].name, added.name) != 0)
        at++;
    if (at < r->count)
        r->times[at].us = fmin(r->times[at].us, us);
    else if (at < MAX_TIMES)
        r->times[r->count++] = added;
}

void result_set_iterations(result *r, const char *name, int64_t iterations) {
    int at = 0;
    while (at < r->solver_count && strcmp(r->solvers[at].name, name) != 0)
        at++;
    if (at == MAX_TIMES)
        return;
    r->solver_count += at == r->solver_count;
    snprintf(r->solvers[at].name, sizeof r->solvers[at].name, "%s", name);
    r->solvers[at].iterations = iterations;
}

double result_time(const result *r, const char *name) {
    for (int i = 0; i < r->count; i++)
        if (strcmp(r->times[i].name, name) == 0)
            return r->times[i].us;
    return 0;
}

static void print_json(const result *r) {
    json out = {0};
    json_open(&out, NULL);
    json_text(&out, "suite", r->suite);
    json_text(&out, "device", r->device);
    json_text(&out, "case", r->name);
    json_open(&out, "us");
    for (int i = 0; i < r->count; i++)
        json_real(&out, r->times[i].name, round(r->times[i].us * 1e3) / 1e3);
    json_close(&out);
    if (r->solver_count > 0) {
        json_open(&out, "iterations");
        for (int i = 0; i < r->solver_count; i++)
            json_integer(&out, r->solvers[i].name, r->solvers[i].iterations);
        json_close(&out);
    }
    json_integer(&out, r->size_name, r->size);
    json_real(&out, "plan_seconds", round(r->plan_seconds * 1e4) / 1e4);
    json_integer(&out, "plan_bytes", r->plan_bytes);
    json_bool(&out, "fits_in_cache", r->fits_in_cache);
    json_text(&out, "layout", r->layout);
    json_text(&out, "hardware", r->hardware);
    json_close(&out);
}

static void print_table(const result *r) {
    printf("%s on %s: %" PRId64 " %s%s\n  %s\n  planned in %.3f s, holds %.1f MB\n", r->name,
           r->hardware, r->size, r->size_name, r->fits_in_cache ? ", fits in cache" : "", r->layout,
           r->plan_seconds, (double)r->plan_bytes / 1e6);
    for (int i = 0; i < r->count; i++)
        printf("  %-26s %12.2f us %7.2fx\n", r->times[i].name, r->times[i].us,
               r->times[i].us / result_time(r, "weft"));
    for (int i = 0; i < r->solver_count; i++)
        printf("  %-26s %12" PRId64 " iterations\n", r->solvers[i].name, r->solvers[i].iterations);
    putchar('\n');
}

void result_print(const result *r, bool as_json) {
    (as_json ? print_json : print_table)(r);
    fflush(stdout);
}

/* These read only what print_json wrote, in which no string holds a bare quote. */
static const char *after(const char *line, const char *key) {
    const char *at = strstr(line, key);
    return at ? at + strlen(key) : "";
}

typedef struct member {
    char name[48];
    double number;
} member;

/* Reads a name and its number, and returns the start of the next pair. */
static const char *read_pair(const char *at, member *pair) {
    char *end;
    snprintf(pair->name, sizeof pair->name, "%.*s", (int)strcspn(at + 1, "\""), at + 1);
    pair->number = strtod(after(at, "\":"), &end);
    return end + (*end == ',');
}

bool result_merge(result *r, const char *line) {
    const char *at = after(line, "\"us\":{");
    if (*at != '"')
        return false;
    if (r->count == 0) {
        const char *layout = after(line, "\"layout\":\"");
        snprintf(r->layout, sizeof r->layout, "%.*s", (int)strcspn(layout, "\""), layout);
        r->size = strtoll(after(after(at, r->size_name), ":"), NULL, 10);
        r->plan_bytes = strtoll(after(line, "\"plan_bytes\":"), NULL, 10);
        r->plan_seconds = strtod(after(line, "\"plan_seconds\":"), NULL);
        r->fits_in_cache = *after(line, "\"fits_in_cache\":") == 't';
    }
    member pair;
    while (*at == '"') {
        at = read_pair(at, &pair);
        result_add(r, pair.name, "", pair.number);
    }
    for (at = after(line, "\"iterations\":{"); *at == '"';) {
        at = read_pair(at, &pair);
        result_set_iterations(r, pair.name, (int64_t)pair.number);
    }
    return true;
}
