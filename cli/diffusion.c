/* `weft diffusion`: applies, checks and times ICON's horizontal diffusion. */
#include "cases/diffusion_case.h"
#include "commands.h"
#include "diffusion_settings.h"
#include "layout.h"
#include "units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *const precisions[] = {"f64", "mixed", NULL};

typedef struct request {
    common_options common;
    layout_request fields;
    const char *source, *input_path, *output_path;
    int precision, steps, repeats;
    diffusion_settings settings;
} request;

typedef struct outcome {
    double load_seconds, seconds[2]; /* with separate outputs, and in place */
    diffusion_errors errors;
    int64_t least_bytes, held_bytes, temporary_bytes, steep_points; /* of all ranks */
} outcome;

static bool make_state(job *j, const request *asked, diffusion_state *s) {
    const char *path = asked->input_path;
    int levels = asked->fields.levels;
    return state_load_grid(j, s, asked->source, !asked->fields.keeps_order) &&
           apply_settings(j, &asked->settings, path, s) &&
           (path ? state_read(j, s, path)
                 : state_invent(j, s, levels == WEFT_AUTO ? DEFAULT_LEVELS : levels)) &&
           job_require(j, levels == WEFT_AUTO || levels == s->levels,
                       "--levels says %d, but %s has %d", levels, path, s->levels);
}

static weft_status step_into_outputs(void *c) {
    return diffusion_case_step(c, false);
}

static weft_status step_in_place(void *c) {
    return diffusion_case_step(c, true);
}

static bool compute(job *j, const request *asked, diffusion_case *c, outcome *result) {
    double start = seconds_now();
    c->options.mixed = asked->precision;
    choose_layout(j, &asked->fields, &c->options.layout, &c->options.nproma);
    bool ok = make_state(j, asked, c->state);
    result->load_seconds = seconds_now() - start;
    ok = ok && diffusion_case_open(j, c) && diffusion_case_check(j, c, true, &result->errors);
    for (int step = 1; ok && step < asked->steps; step++) {
        job_show_progress(j, "step %d of %d", step + 1, asked->steps);
        ok = job_check(j, diffusion_case_step(c, true));
    }
    ok = ok && diffusion_case_download(j, c);
    for (int which = 0; ok && which < STATE_FIELDS; which++)
        ok = state_require_finite(j, c->state, "these settings are unstable", which);
    if (!ok || (asked->output_path && !state_write(j, c->state, asked->output_path, c->is_written)))
        return false;
    result->least_bytes = (int64_t)job_sum(j, c->info.least_bytes);
    result->held_bytes = (int64_t)job_sum(j, c->info.held_bytes);
    result->temporary_bytes = (int64_t)job_sum(j, c->info.temporary_bytes);
    result->steep_points = (int64_t)job_sum(j, c->info.steep_points);
    return job_time_median(j, step_into_outputs, c, asked->repeats, &result->seconds[0]) &&
           job_time_median(j, step_in_place, c, asked->repeats, &result->seconds[1]);
}

static void print_json(const job *j, const request *asked, const diffusion_case *c,
                       const outcome *result) {
    json out = {0};
    json_open(&out, NULL);
    add_grid(&out, asked->source, &c->state->info);
    json_integer(&out, "levels", c->options.levels);
    json_text(&out, "precision", precisions[asked->precision]);
    json_text(&out, "layout", layout_names[c->options.layout]);
    job_add_device(&out, j);
    json_real(&out, "dtime", c->state->dtime);
    json_integer(&out, "steps", asked->steps);
    json_integer(&out, "steep_points", result->steep_points);
    json_real(&out, "load_seconds", result->load_seconds);
    json_real(&out, "plan_seconds", c->plan_seconds);
    json_real(&out, "seconds", result->seconds[0]);
    json_real(&out, "seconds_in_place", result->seconds[1]);
    json_integer(&out, "least_bytes", result->least_bytes);
    json_integer(&out, "held_bytes", result->held_bytes);
    json_integer(&out, "temporary_bytes", result->temporary_bytes);
    json_real(&out, "error", result->errors.fields);
    json_real(&out, "diagnostic_error", result->errors.diagnostics);
    json_text(&out, "description", c->info.description);
    json_close(&out);
}

static void print_report(const job *j, const request *asked, const diffusion_case *c,
                         const outcome *result) {
    print_grid(asked->source, &c->state->info, !asked->fields.keeps_order);
    print_fields(asked->input_path ? asked->input_path : "invented", c->options.levels,
                 precisions[asked->precision], c->options.layout);
    job_print_device(stdout, j);
    printf("plan      %s%s\n", j->ranks == 1 ? "" : "on rank 0, ", c->info.description);
    printf("set-up    %s to load, %s to plan; the plan holds %s, of which %s are temporaries\n",
           duration(result->load_seconds).text, duration(c->plan_seconds).text,
           size(result->held_bytes).text, size(result->temporary_bytes).text);
    printf("call      %s in place; %s with separate outputs, %.1f GB/s; medians of %d\n",
           duration(result->seconds[1]).text, duration(result->seconds[0]).text,
           1e-9 * (double)result->least_bytes / result->seconds[0], asked->repeats);
    printf("result    the first of %d step%s of %g s is within %.1e of the reference, and its "
           "diagnostics within %.1e\n",
           asked->steps, asked->steps == 1 ? "" : "s", c->state->dtime, result->errors.fields,
           result->errors.diagnostics);
    if (asked->output_path)
        printf("output    %s\n", asked->output_path);
}

static int parse(job *j, int argc, char **argv, request *asked) {
    const option own[] = {
        {"--input",
         "netCDF with the state, and the namelist as attributes; by default an invented state",
         .file = &asked->input_path},
        {"--output", "write the fields and the diagnostics as netCDF", .file = &asked->output_path,
         .use = WRITTEN},
        {"--steps", "the calls to make; by default 1", .number = &asked->steps, .least = 1,
         .most = 100000000},
        {"--precision", "mixed has the diagnostics in f32", .choice = &asked->precision,
         .choices = precisions},
        LAYOUT_OPTIONS(asked->fields),
        {"--repeat", "the calls to time; by default 10", .number = &asked->repeats, .least = 1,
         .most = 1000000},
        COMMON_OPTIONS(asked->common)};
    option options[sizeof own / sizeof *own + SETTINGS + 1] = {{0}};
    memcpy(options, own, sizeof own);
    list_setting_options(&asked->settings, options + sizeof own / sizeof *own);
    command_line line = {
        "weft diffusion GRID [OPTIONS]",
        "Applies ICON's horizontal diffusion, checks it against a plain reference, and times it.\n"
        "GRID is an ICON grid file, torus:NXxNY or icosahedron:RnBk. The options from --dtime on\n"
        "are ICON's namelist, and override the state's attributes.",
        "mpirun -n 4 weft diffusion icosahedron:R2B4 --steps 10 --output state.nc",
        options,
        "GRID",
        .most_operands = 1};
    return parse_arguments(j, argc, argv, &line);
}

int run_diffusion(job *j, int argc, char **argv) {
    request asked = {COMMON_OPTIONS_INIT, LAYOUT_REQUEST_INIT, .steps = 1, .repeats = 10};
    int status = parse(j, argc, argv, &asked);
    if (status != KEEP_GOING)
        return status;
    if (!check_layout_request(j, &asked.fields))
        return EXIT_USAGE;
    asked.source = argv[0];
    diffusion_state state = DIFFUSION_STATE_INIT;
    diffusion_case c = {&state, .options = WEFT_DIFFUSION_OPTIONS_INIT};
    outcome result = {0};
    bool ok = job_open(j, context_options(asked.common)) && compute(j, &asked, &c, &result);
    job_clear_progress(j);
    if (ok && j->rank == 0)
        (asked.common.json ? print_json : print_report)(j, &asked, &c, &result);
    if (j->ctx)
        diffusion_case_close(j, &c);
    state_free(&state);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
