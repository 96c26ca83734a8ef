/* `weft stencil`: applies, checks and times an operator on a grid. */
#include "stencil_compare.h"

#include "arguments.h"
#include "commands.h"
#include "layout.h"
#include "units.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct request {
    common_options common;
    layout_request fields;
    const char *input_path, *output_path, *trace_path;
    int which, variant, precision;
    timing_request timing;
    bool compares;
} request;

typedef struct outcome {
    stencil_figures chosen;
    double load_seconds, plan_seconds;
    trial_list sweep;
    comparison comparison;
} outcome;

static bool trace(job *j, const request *asked, const stencil_case *c) {
    bool ok = job_check(j, weft_trace_start(j->ctx));
    for (int i = 0; ok && i < asked->timing.repeats && i < MAX_TRACED_RUNS; i++)
        ok = job_check(j, weft_stencil_apply(c->plan, c->inputs, c->outputs));
    return ok && job_check(j, weft_trace_write(j->ctx, asked->trace_path));
}

static weft_stencil_options options_of(const job *j, const request *asked) {
    weft_stencil_options options = WEFT_STENCIL_OPTIONS_INIT;
    options.type = (weft_type)asked->precision;
    options.levels = asked->fields.levels == WEFT_AUTO ? DEFAULT_LEVELS : asked->fields.levels;
    choose_layout(j, &asked->fields, &options.layout, &options.nproma);
    options.rough = !asked->input_path; /* seeded fields are noise */
    return options;
}

static bool read_inputs(job *j, const request *asked, stencil_case *c) {
    return case_read_inputs(j, c, asked->input_path) &&
           job_require(
               j, asked->fields.levels == WEFT_AUTO || asked->fields.levels == c->options.levels,
               "--levels says %d, but %s has %d", asked->fields.levels, asked->input_path,
               c->options.levels);
}

static bool compute(job *j, const request *asked, stencil_case *c, outcome *result) {
    c->options = options_of(j, asked);
    if (!case_load(j, c, asked->timing.renumbers) ||
        (asked->input_path && !read_inputs(j, asked, c)) ||
        !measure_stencil(j, c, weft_stencil_variant_name(asked->variant), asked->timing,
                         &result->sweep, &result->chosen))
        return false;
    if (c->has_unchecked)
        job_complain(j,
                     "%s: some results come from values that are missing or beyond the range of "
                     "%s, and were not checked",
                     asked->input_path ? asked->input_path : c->source,
                     precision_names[asked->precision]);
    result->load_seconds = c->load_seconds;
    result->plan_seconds = c->plan_seconds;
    return (!asked->trace_path || trace(j, asked, c)) &&
           (!asked->output_path || case_write(j, c, asked->output_path)) &&
           (!asked->compares || compare_stencils(j, c, asked->timing, &result->comparison));
}

static void add_sweep(json *out, const trial_list *sweep) {
    json_open_list(out, "sweep");
    for (const weft_stencil_trial *t = sweep->trials; t < sweep->trials + sweep->count; t++) {
        json_open(out, NULL);
        json_integer(out, "block", t->block);
        json_integer(out, "levels_per_thread", t->levels_per_thread);
        json_integer(out, "register_cap", t->register_cap);
        json_integer(out, "registers", t->registers);
        json_real(out, "seconds", t->seconds);
        json_close(out);
    }
    json_close_list(out);
}

static void print_json(const job *j, const request *asked, const stencil_case *c,
                       const outcome *result) {
    json out = {0};
    json_open(&out, NULL);
    add_grid(&out, c->source, &c->grid_info);
    json_integer(&out, "levels", c->options.levels);
    json_text(&out, "precision", precision_names[asked->precision]);
    json_text(&out, "layout", layout_names[c->options.layout]);
    job_add_device(&out, j);
    json_real(&out, "load_seconds", result->load_seconds);
    json_real(&out, "plan_seconds", result->plan_seconds);
    add_stencil_figures(&out, &result->chosen);
    if (asked->timing.tunes)
        add_sweep(&out, &result->sweep);
    if (asked->compares)
        add_comparison(&out, &result->comparison);
    json_close(&out);
}

static void print_sweep(const trial_list *sweep, const weft_stencil_info *kept) {
    printf("\n%5s %7s %5s %9s %9s\n", "block", "levels", "cap", "registers", "time");
    for (const weft_stencil_trial *t = sweep->trials; t < sweep->trials + sweep->count; t++)
        printf("%5d %7d %5d %9d %9s\n", t->block, t->levels_per_thread, t->register_cap,
               t->registers, duration(t->seconds).text);
    printf("%5d %7d %5d %9d %9s\n", kept->block, kept->levels_per_thread, kept->register_cap,
           kept->registers, "kept");
}

static void print_report(const job *j, const request *asked, const stencil_case *c,
                         const outcome *result) {
    const stencil_figures *f = &result->chosen;
    const int64_t *total = c->grid_info.total;
    print_grid(c->source, &c->grid_info, f->is_renumbered);
    print_fields(asked->input_path ? asked->input_path : "random", c->options.levels,
                 precision_names[asked->precision], c->options.layout);
    job_print_device(stdout, j);
    printf("kernel    %s%s\n", j->ranks == 1 ? "" : "on rank 0, ", f->description);
    printf("set-up    %s to load, %s to plan; the plan holds %s\n",
           duration(result->load_seconds).text, duration(result->plan_seconds).text,
           size(f->info.held_bytes).text);
    printf("stencil   %s: %s, the median of %d: %.1f GB/s\n", weft_operator_name(f->which),
           duration(f->seconds).text, asked->timing.repeats,
           1e-9 * (double)f->info.least_bytes / f->seconds);
    printf("result    defined on %" PRId64 " of %" PRId64 " points, within %.1e of the reference\n",
           f->info.points, total[f->info.output_points], f->error);
    if (asked->output_path)
        printf("output    %s\n", asked->output_path);
    if (asked->timing.tunes)
        print_sweep(&result->sweep, &f->info);
    if (asked->compares)
        print_comparison(&result->comparison);
}

static int parse(job *j, int argc, char **argv, request *asked) {
    const char *variants[MAX_VARIANTS + 1] = {0}, *operators[OPERATORS + 1] = {0};
    for (int number = 0; number < MAX_VARIANTS; number++)
        variants[number] = weft_stencil_variant_name(number);
    for (int which = 0; which < OPERATORS; which++)
        operators[which] = weft_operator_name((weft_operator)which);
    const option options[] = {
        {"--input", "netCDF with u_vert, v_vert and z_nabla2_e; by default seeded random fields",
         .file = &asked->input_path},
        {"--output", "write p_u_out and p_v_out as netCDF", .file = &asked->output_path,
         .use = WRITTEN},
        {"--variant", "which kernels; the structured ones need a torus on one rank",
         .choice = &asked->variant, .choices = variants},
        {"--operator", "by default nabla4-interpolation; docs/command.md names each one's fields",
         .choice = &asked->which, .choices = operators},
        {"--precision", "of the fields; by default f64", .choice = &asked->precision,
         .choices = precision_names},
        LAYOUT_OPTIONS(asked->fields),
        /* Not --tune, which Open MPI takes for its own. */
        {"--sweep", "try block sizes, level counts and register caps, and keep the best",
         .flag = &asked->timing.tunes},
        {"--compare", "also time every variant and operator, and the other numbering",
         .flag = &asked->compares},
        {"--repeat", "the runs to time; by default 10", .number = &asked->timing.repeats,
         .least = 1, .most = 100000000},
        {"--trace", "write a timeline of each rank and stream, for Perfetto",
         .file = &asked->trace_path, .use = WRITTEN},
        COMMON_OPTIONS(asked->common),
        {0}};
    command_line line = {"weft stencil GRID [OPTIONS]",
                         "Applies nabla4 and then the RBF interpolation, checks them against a "
                         "plain reference, and\n"
                         "times them. GRID is an ICON grid file, torus:NXxNY or icosahedron:RnBk.",
                         "mpirun -n 4 weft stencil icosahedron:R2B5 --output winds.nc",
                         options,
                         "GRID",
                         .most_operands = 1};
    return parse_arguments(j, argc, argv, &line);
}

int run_stencil(job *j, int argc, char **argv) {
    request asked = {COMMON_OPTIONS_INIT, LAYOUT_REQUEST_INIT,
                     .which = WEFT_NABLA4_THEN_INTERPOLATION, .timing.repeats = 10};
    int status = parse(j, argc, argv, &asked);
    if (status != KEEP_GOING)
        return status;
    if (!check_layout_request(j, &asked.fields))
        return EXIT_USAGE;
    asked.timing.renumbers = !asked.fields.keeps_order;
    stencil_case c = {argv[0], .which = (weft_operator)asked.which};
    outcome result = {0};
    bool ok = job_open(j, context_options(asked.common)) && compute(j, &asked, &c, &result);
    job_clear_progress(j);
    if (ok && j->rank == 0)
        (asked.common.json ? print_json : print_report)(j, &asked, &c, &result);
    if (j->ctx)
        case_free(j, &c);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
