/* Suite graph. Every contender is timed by the host's clock, and but for the shallow-water model is
 * called once for each step. */
#include "cases.h"

#include <stdlib.h>
#include <string.h>

static bool measure(bench *b, const char *name, result *r) {
    const char *times = strchr(name, 'x');
    int n = (int)number_in_case(name, "heat3d:", "", 1024);
    int chains = times ? (int)number_in_case(name, "forkjoin:", times, 64) : 1;
    int length = (int)(times ? number_in_case(times, "x", "", 1000)
                             : number_in_case(name, "chain:", "", 100000));
    int nodes = (int)number_in_case(name, "plan:", "", INT32_MAX);
    int cells = (int)number_in_case(name, "shallow-water:", "", 16384);
    if (cells >= 3)
        return measure_water(b, cells, r);
    if (nodes)
        return measure_planning(b, nodes, r);
    if (n >= 3)
        return measure_heat(b, n, r);
    if (!job_require(
            b->job, chains && length,
            "'%s' is not chain:N, forkjoin:CHAINSxLENGTH, heat3d:S, shallow-water:S or plan:N",
            name))
        return false;
#ifdef WEFT_WITH_CUDA
    if (b->stream)
        return measure_chains(b, chains, length, times != NULL, r);
#endif
    return job_require(b->job, false, "%s needs a GPU", name);
}

static void list_cases(job *j, case_list *list) {
    static const char *const on_gpu[] = {"chain:100",         "forkjoin:8x12",      "heat3d:256",
                                         "shallow-water:512", "shallow-water:4096", NULL};
    static const char *const on_cpu[] = {"heat3d:128", "shallow-water:512", NULL};
    add_cases(list, j->info.device == WEFT_DEVICE_CUDA ? on_gpu : on_cpu);
}

static int ranks_of(const job *j, const char *name) {
    return j->info.device == WEFT_DEVICE_CUDA || strncmp(name, "plan:", 5) == 0 ? 1 : 2;
}

const suite graph_suite = {"graph", "nodes", list_cases, ranks_of, measure};
