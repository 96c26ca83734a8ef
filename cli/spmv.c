/* `weft spmv`: runs, checks and times a sparse matrix-vector product. */
#include "arguments.h"
#include "cases/vectors.h"
#include "commands.h"
#include "json.h"
#include "units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MODES = WEFT_MODE_ALLGATHER_OVERLAP + 1,
    MAX_FORMATS = 16,
    LARGEST_BLOCK = 6
};

typedef struct request {
    common_options common;
    const char *x_path, *output_path, *trace_path;
    int precision, mode, format, block_size, repeats;
    bool compares_modes, prints_y, is_complex, is_reproducible, keeps_order, transposes, conjugates;
} request;

/* Bytes are summed over the ranks. */
typedef struct measurement {
    weft_mode mode;
    weft_format format;
    weft_matrix_timing timing;
    int64_t exchanged_bytes, streamed_bytes, held_bytes;
    double error;
    char layout[512];
} measurement;

typedef struct outcome {
    measurement chosen, by_mode[MODES];
    double norm; /* Frobenius, for several vectors */
    vectors several;
} outcome;

/* Apart from the timed products, which a trace would slow. */
static bool trace(job *j, const request *asked, const product *p, const vectors *v) {
    bool ok = job_check(j, weft_trace_start(j->ctx));
    for (int i = 0; ok && i < asked->repeats && i < MAX_TRACED_RUNS; i++)
        ok = job_check(j, v->plan ? vectors_multiply(v)
                                  : weft_matrix_multiply(p->matrix, 1, p->x, 0, p->y));
    return ok && job_check(j, weft_trace_write(j->ctx, asked->trace_path));
}

static bool make_x(job *j, const request *asked, product *p, vectors *v) {
    return product_make_vectors(j, p) &&
           (asked->x_path ? vectors_read(j, p, asked->x_path, v) : product_fill_x(j, p, NULL)) &&
           job_require(j, !vectors_are_several(v) || !asked->compares_modes,
                       "--compare-modes takes one vector, but %s has %" PRId64, asked->x_path,
                       v->host_x.cols);
}

static weft_status multiply_several(void *v) {
    return vectors_multiply(v);
}

static bool measure_several(job *j, const request *asked, product *p, vectors *v, measurement *m) {
    weft_spmm_info info = WEFT_SPMM_INFO_INIT;
    if (!vectors_plan(j, p, v) || !job_check(j, weft_spmm_get_info(v->plan, &info)) ||
        !vectors_poison(j, p, v) ||
        !job_time_median(j, multiply_several, v, asked->repeats, &m->timing.seconds) ||
        (asked->trace_path && !trace(j, asked, p, v)))
        return false;
    m->mode = p->info.mode;
    m->format = p->info.format;
    m->exchanged_bytes = (int64_t)job_sum(j, info.received_bytes);
    m->held_bytes = (int64_t)job_sum(j, p->info.held_bytes + info.held_bytes);
    snprintf(m->layout, sizeof m->layout, "%d vectors, %s; %s", info.vectors, info.description,
             p->info.description);
    weft_spmm_destroy(&v->plan);
    weft_matrix_destroy(&p->planned); /* makes room for the check */
    return vectors_check(j, p, v, "the product", &m->error);
}

static bool measure(job *j, const request *asked, product *p, vectors *v, weft_mode mode,
                    bool traces, measurement *m) {
    m->timing = (weft_matrix_timing)WEFT_MATRIX_TIMING_INIT;
    weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
    options.mode = mode;
    options.format = (weft_format)asked->format;
    options.block_size = asked->block_size;
    options.reproducible = asked->is_reproducible;
    options.keep_order = asked->keeps_order;
    if (!product_plan(j, p, options) || (!p->x && !make_x(j, asked, p, v)))
        return false;
    if (vectors_are_several(v))
        return measure_several(j, asked, p, v, m);
    if (!product_poison(j, p) ||
        !job_check(j, weft_matrix_time(p->matrix, p->x, p->y, asked->repeats, &m->timing)) ||
        (traces && !trace(j, asked, p, v)))
        return false;
    m->mode = p->info.mode;
    m->format = p->info.format;
    m->exchanged_bytes = (int64_t)job_sum(j, p->info.received_bytes);
    m->streamed_bytes = (int64_t)job_sum(j, p->info.streamed_bytes);
    m->held_bytes = (int64_t)job_sum(j, p->info.held_bytes);
    snprintf(m->layout, sizeof m->layout, "%s", p->info.description);
    weft_matrix_destroy(&p->planned); /* makes room for the check */
    return product_check(j, p, "the product", &m->error);
}

/* In long double, where the square of any double fits. */
static double norm_of(const job *j, const product *p, const void *y, int64_t count) {
    long double squares = 0;
    for (int64_t at = 0; at < product_parts(p) * count; at++) {
        long double value = product_real(p, y, at);
        squares += value * value;
    }
    return (double)sqrtl(job_sum(j, squares));
}

static bool compute(job *j, const request *asked, product *p, outcome *result) {
    vectors *v = &result->several;
    for (int mode = WEFT_MODE_OVERLAP; asked->compares_modes && mode < MODES; mode++)
        if (!measure(j, asked, p, v, (weft_mode)mode, false, &result->by_mode[mode]))
            return false;
    if (!measure(j, asked, p, v, (weft_mode)asked->mode, asked->trace_path != NULL,
                 &result->chosen))
        return false;
    if (isinf(result->chosen.error))
        job_complain(j, "%s: the product overflows %s", p->source,
                     precision_names[asked->precision]);
    if (vectors_are_several(v)) {
        result->norm = norm_of(j, p, v->host_y.values, v->host_y.rows * v->host_y.cols);
        return !asked->output_path ||
               job_check(j, weft_vectors_write(j->ctx, asked->output_path, &v->host_y));
    }
    result->norm = norm_of(j, p, p->host_y, p->info.local_rows);
    return !asked->output_path ||
           job_check(j, weft_vector_write(j->ctx, asked->output_path, p->csr.value_type,
                                          p->info.local_rows, p->host_y));
}

/* Several vectors are timed only as a whole. */
static void add_measurement(json *out, const measurement *m, bool has_parts) {
    json_real(out, "seconds", m->timing.seconds);
    if (has_parts) {
        json_real(out, "kernel_seconds", m->timing.kernel_seconds);
        json_real(out, "exchange_seconds", m->timing.exchange_seconds);
        json_real(out, "exchange_hidden", m->timing.hidden);
    }
    json_integer(out, "exchange_bytes", m->exchanged_bytes);
    if (has_parts)
        json_integer(out, "streamed_bytes", m->streamed_bytes);
    json_integer(out, "plan_bytes", m->held_bytes);
    json_real(out, "error", m->error);
    json_text(out, "format", weft_format_name(m->format));
    json_text(out, "layout", m->layout);
}

static void print_json(const job *j, const request *asked, const product *p,
                       const outcome *result) {
    json out = {0};
    json_open(&out, NULL);
    product_add_to_json(&out, j, p);
    json_text(&out, "mode", weft_mode_name(result->chosen.mode));
    json_real(&out, "norm_y", result->norm);
    bool several = vectors_are_several(&result->several);
    if (several)
        json_integer(&out, "vectors", result->several.host_x.cols);
    add_measurement(&out, &result->chosen, !several);
    if (asked->compares_modes) {
        json_open(&out, "modes");
        for (int mode = WEFT_MODE_OVERLAP; mode < MODES; mode++) {
            json_open(&out, weft_mode_name((weft_mode)mode));
            add_measurement(&out, &result->by_mode[mode], true);
            json_close(&out);
        }
        json_close(&out);
    }
    json_close(&out);
}

static void print_modes(FILE *to, const outcome *result) {
    fprintf(to, "\n%-18s %10s %10s %10s %10s %7s\n", "mode", "product", "kernels", "exchange",
            "bytes", "hidden");
    for (const measurement *m = result->by_mode + WEFT_MODE_OVERLAP; m < result->by_mode + MODES;
         m++)
        fprintf(to, "%-18s %10s %10s %10s %10s %6.0f%%\n", weft_mode_name(m->mode),
                duration(m->timing.seconds).text, duration(m->timing.kernel_seconds).text,
                duration(m->timing.exchange_seconds).text, size(m->exchanged_bytes).text,
                100 * m->timing.hidden);
}

static void print_speed(FILE *to, const job *j, const request *asked, const product *p,
                        const outcome *result) {
    const measurement *m = &result->chosen;
    bool several = vectors_are_several(&result->several);
    double terms = (double)p->info.entries * (several ? (double)result->several.host_x.cols : 1);
    fprintf(to, "product   %s, the median of %d: %.1f GFLOP/s", duration(m->timing.seconds).text,
            asked->repeats, 2e-9 * product_parts(p) * product_parts(p) * terms / m->timing.seconds);
    if (!several)
        fprintf(to, ", %.1f GB/s", 1e-9 * (double)m->streamed_bytes / m->timing.seconds);
    if (j->ranks > 1)
        fprintf(to, "\nexchange  %s: %s", weft_mode_name(m->mode), size(m->exchanged_bytes).text);
    if (j->ranks > 1 && !several)
        fprintf(to, ", %s alone, %.0f%% hidden", duration(m->timing.exchange_seconds).text,
                100 * m->timing.hidden);
    fputc('\n', to);
}

static void print_report(const job *j, const request *asked, const product *p,
                         const outcome *result) {
    const measurement *m = &result->chosen;
    FILE *to = asked->prints_y ? stderr : stdout;
    product_print_heading(to, j, p);
    fprintf(to, "layout    %s%s\n", j->ranks == 1 ? "" : "on rank 0, ", m->layout);
    fprintf(to, "set-up    %s to load, %s to plan; the plan holds %s\n",
            duration(p->load_seconds).text, duration(p->plan_seconds).text,
            size(m->held_bytes).text);
    print_speed(to, j, asked, p, result);
    if (isinf(m->error))
        fprintf(to, "result    |y| = %.16g, after an overflow\n", result->norm);
    else
        fprintf(to, "result    |y| = %.16g, within %.1e of the reference\n", result->norm,
                m->error);
    if (asked->output_path)
        fprintf(to, "output    %s\n", asked->output_path);
    if (asked->compares_modes)
        print_modes(to, result);
}

static int check_request(job *j, request *asked) {
    bool cuts_rows = asked->compares_modes ||
                     (asked->format != WEFT_FORMAT_AUTO && asked->format != WEFT_FORMAT_SLICED) ||
                     asked->mode == WEFT_MODE_OVERLAP || asked->mode == WEFT_MODE_ALLGATHER_OVERLAP;
    if (asked->is_reproducible && cuts_rows) {
        job_complain(j,
                     "--reproducible takes only the sliced format, and the modes without overlap");
        return EXIT_USAGE;
    }
    return resolve_output(j, asked->common, &asked->output_path, &asked->prints_y);
}

static int parse(job *j, int argc, char **argv, request *asked) {
    const char *modes[MODES + 1] = {0}, *formats[MAX_FORMATS + 1] = {0};
    for (int mode = 0; mode < MODES; mode++)
        modes[mode] = weft_mode_name((weft_mode)mode);
    for (int format = 0; format < MAX_FORMATS; format++)
        formats[format] = weft_format_name((weft_format)format);
    const option options[] = {
        {"--x",
         "Matrix Market, .npy or CSV; n x k for k vectors; by default x[i] = 1 + (i mod 7)/8",
         .file = &asked->x_path, .use = REPLACEABLE},
        {"--output",
         "write y as Matrix Market, or as .npy or .gz by the name; - is standard output",
         .file = &asked->output_path, .use = RESULT},
        {"--transpose", "multiply by the transpose of A", .flag = &asked->transposes},
        {"--adjoint", "multiply by its conjugate transpose", .flag = &asked->conjugates},
        PRODUCT_OPTIONS(*asked),
        {"--mode", "how x reaches the ranks that need it", .choice = &asked->mode,
         .choices = modes},
        {"--compare-modes",
         "also time every mode, with its bytes and how much of its exchange is hidden",
         .flag = &asked->compares_modes},
        {"--format", "how the matrix is stored", .choice = &asked->format, .choices = formats},
        {"--block-size",
         "the unknowns at each node; 1 forbids blocks; by default they are detected",
         .number = &asked->block_size, .least = 1, .most = LARGEST_BLOCK},
        {"--repeat", "the products to time; by default 10", .number = &asked->repeats, .least = 1,
         .most = 100000000},
        {"--trace", "write a timeline of each rank and stream, for Perfetto",
         .file = &asked->trace_path, .use = WRITTEN},
        COMMON_OPTIONS(asked->common),
        {0}};
    command_line line = {
        "weft spmv MATRIX [OPTIONS]",
        "Computes y = A x, checks it against a plain reference, and times it.\n" MATRIX_HELP,
        "mpirun -n 4 weft spmv bcsstk16.mtx.gz --output y.mtx",
        options,
        "MATRIX",
        .most_operands = 1};
    int status = parse_arguments(j, argc, argv, &line);
    return status == KEEP_GOING ? check_request(j, asked) : status;
}

int run_spmv(job *j, int argc, char **argv) {
    request asked = {COMMON_OPTIONS_INIT, .block_size = WEFT_AUTO, .repeats = 10};
    int status = parse(j, argc, argv, &asked);
    if (status != KEEP_GOING)
        return status;
    product p = {asked.conjugates   ? ADJOINT
                 : asked.transposes ? TRANSPOSED
                                    : PLAIN,
                 .is_complex = asked.is_complex};
    outcome result = {0};
    order_request ordering = {asked.keeps_order, asked.is_reproducible, 0};
    bool ok = job_open(j, context_options(asked.common)) &&
              product_load(j, &p, argv[0], (weft_type)asked.precision) &&
              order_choose(j, &p.csr, ordering, &p.order) && compute(j, &asked, &p, &result);
    job_clear_progress(j);
    if (ok && j->rank == 0)
        (asked.common.json ? print_json : print_report)(j, &asked, &p, &result);
    vectors_free(j, &result.several);
    product_free(j, &p);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
