/* weft-bench: parsing the command line, and running the cases of a suite. */
#include "arguments.h"
#include "ranks.h"
#include "suite.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const suite *const suites[] = {&spmv_suite,
                                      &plan_suite,
                                      &planner_suite,
                                      &solve_suite,
                                      &solution_suite,
                                      &stencil_suite,
                                      &diffusion_suite,
                                      &gemm_suite,
#ifdef WEFT_WITH_MPI
                                      &exchange_suite,
                                      &graph_suite,
#endif
                                      NULL};

typedef struct request {
    common_options common;
    int format;
    const suite *suite;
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
static bool run_case(bench *b, const request *asked, const char *name) {
    job *j = b->job;
    const suite *s = asked->suite;
    int needed = s->ranks_of(j, name);
    result r = {s->name, s->size_name, device_names[j->info.device],
                .hardware = j->info.device_name};
    snprintf(r.name, sizeof r.name, "%s", name);
    if (!job_require(j, !j->uses_mpi || needed == ANY_RANKS || needed == j->ranks,
                     "%s needs %d ranks, not %d", name, needed, j->ranks))
        return false;
    bool here = j->uses_mpi || needed <= 1;
    int ranks = needed == 1                                      ? 0
                : needed != ANY_RANKS                            ? needed
                : j->info.device == WEFT_DEVICE_CPU && has_mpi() ? j->info.threads
                                                                 : 0;
    if (here && !s->measure(b, name, &r))
        return false;
    if (!j->uses_mpi && ranks > 0 && !run_on_ranks(j, ranks, weft_format_name(b->format), &r))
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
    b.format = (weft_format)asked->format;
    if (opened && count == 0)
        asked->suite->list_cases(j, &defaults);
    for (int i = 0; opened && i < count + defaults.count; i++)
        ok = run_case(&b, asked, count ? names[i] : defaults.names[i]) && ok;
    bench_close(&b);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(job *j, int argc, char **argv) {
    static const char *const formats[] = {"auto", "sliced", "balanced", "panels", NULL};
    request asked = {COMMON_OPTIONS_INIT, WEFT_FORMAT_AUTO, NULL};
    const option options[] = {{"--format", "force Weft's storage; the targets are for auto",
                               .choice = &asked.format, .choices = formats},
                              COMMON_OPTIONS(asked.common),
                              {0}};
    command_line line = {
        "weft-bench SUITE [OPTIONS] [CASE...]",
        "Checks and times Weft beside its peers; without cases, on those of docs/performance.md.\n"
        "  spmv      a generator of 'weft spmv --help' or file:PATH, then optionally /f32 or "
        "/f64,\n"
        "            or /c64 or /c128, /unsymmetric or /constant to change the values, and @RANKS\n"
        "  plan      likewise, on one rank: from a CSR on the device to the first product\n"
        "  planner   likewise, on one rank: the planner's choice beside each format\n"
        "  solve     likewise: an iteration of Jacobi CG; with to-solution: before it a whole "
        "solve,\n"
        "            and with reproducible: what that option costs\n"
        "  solution  likewise: planning, set-up and solve together, with default options;\n"
        "            with scaling: before it, multigrid beside GAMG alone, in two rounds\n"
        "  stencil   a grid of 'weft stencil --help', then /LEVELS\n"
        "  diffusion likewise\n"
        "  gemm      MxNxK/PRECISION; with forced: or costs: before it, against its own variants\n"
        "  exchange  halo3d:S, halo2d:S, contiguous:NMiB or contiguous:NKiB\n"
        "  graph     heat3d:S, shallow-water:S, plan:NODES, and on a GPU chain:N or "
        "forkjoin:CHAINSxLENGTH\n"
        "The last two suites need a build with MPI.",
        "weft-bench spmv --device cpu grid7:160/f64 file:matrix.mtx",
        options,
        "SUITE",
        .most_operands = INT_MAX};
    int status = parse_arguments(j, argc, argv, &line);
    if (status != KEEP_GOING)
        return status;
    for (const suite *const *s = suites; *s; s++) {
        asked.suite = *s;
        if (strcmp(line.operands[0], asked.suite->name) == 0)
            return run_suite(j, &asked, line.operand_count - 1, line.operands + 1);
    }
    job_complain(j, "this build has no suite '%s': see --help", line.operands[0]);
    return EXIT_USAGE;
}

int main(int argc, char **argv) {
    job j;
    job_start(&j, "weft-bench", false);
    return job_finish(&j, run(&j, argc - 1, argv + 1));
}
