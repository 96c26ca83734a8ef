#include "arguments.h"
#include "ranks.h"
#include "spmv.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct request {
    common_options common;
    int format;
} request;

static bool has_mpi(void) {
#ifdef WEFT_WITH_MPI
    return true;
#else
    return false;
#endif
}

/* Under a launcher the ranks are given. Otherwise a CPU case runs both on threads and on a rank
 * for each core, and every name keeps its better time. */
static bool run_case(const bench *b, const request *asked, const char *name) {
    job *j = b->job;
    spmv_case c = parse_case(name);
    result r = {"spmv", device_names[j->info.device], .hardware = j->info.device_name};
    snprintf(r.name, sizeof r.name, "%s", name);
    if (!job_require(j, !j->uses_mpi || c.ranks == 0 || c.ranks == j->ranks,
                     "%s needs %d ranks, not %d", name, c.ranks, j->ranks))
        return false;
    bool here = j->uses_mpi || c.ranks == 0;
    int ranks = c.ranks                                          ? c.ranks
                : j->info.device == WEFT_DEVICE_CPU && has_mpi() ? j->info.threads
                                                                 : 0;
    if (here && !measure_spmv(b, &c, (weft_format)asked->format, &r))
        return false;
    if (!j->uses_mpi && ranks > 0 &&
        !run_on_ranks(j, ranks, weft_format_name((weft_format)asked->format), &r))
        return false;
    job_clear_progress(j);
    if (j->rank == 0)
        result_print(&r, asked->common.json);
    return true;
}

static int run_suite(job *j, const request *asked, int count, char **names) {
    bench b = {0};
    case_list defaults = {0};
    bool opened = job_open(j, context_options(asked->common)) && bench_open(j, &b), ok = opened;
    if (opened && count == 0)
        list_default_cases(j, &defaults);
    for (int i = 0; opened && i < count + defaults.count; i++)
        ok = run_case(&b, asked, count ? names[i] : defaults.names[i]) && ok;
    bench_close(&b);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(job *j, int argc, char **argv) {
    static const char *const formats[] = {"auto", "sliced", "balanced", "panels", NULL};
    request asked = {COMMON_OPTIONS_INIT, WEFT_FORMAT_AUTO};
    const option options[] = {{"--format", "force Weft's storage; the targets are for auto",
                               .choice = &asked.format, .choices = formats},
                              COMMON_OPTIONS(asked.common),
                              {0}};
    command_line line = {
        "weft-bench SUITE [OPTIONS] [CASE...]",
        "Checks and times Weft beside its peers. The suite is spmv. A case is a generator of\n"
        "'weft spmv --help' or file:PATH, then optionally /f32 or /f64, then optionally @RANKS.\n"
        "Without cases it runs those of docs/performance.md.",
        "weft-bench spmv --device cpu grid7:160/f64 file:matrix.mtx",
        options,
        "SUITE",
        .most_operands = INT_MAX};
    int status = parse_arguments(j, argc, argv, &line);
    if (status != KEEP_GOING)
        return status;
    if (strcmp(line.operands[0], "spmv") == 0)
        return run_suite(j, &asked, line.operand_count - 1, line.operands + 1);
    job_complain(j, "there is no suite '%s', only spmv", line.operands[0]);
    return EXIT_USAGE;
}

int main(int argc, char **argv) {
    job j;
    job_start(&j, "weft-bench", false);
    return job_finish(&j, run(&j, argc - 1, argv + 1));
}
