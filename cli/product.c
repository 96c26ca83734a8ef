#include "product.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *const precision_names[] = {"f64", "f32", NULL};

bool product_load(job *j, product *p, const char *source, weft_type type) {
    double start = seconds_now();
    p->source = source;
    p->csr = (weft_csr)WEFT_CSR_INIT;
    bool loaded = job_check(j, weft_csr_load(j->ctx, source, type, &p->csr));
    p->load_seconds = seconds_now() - start;
    return loaded;
}

bool product_plan(job *j, product *p, weft_mode mode, weft_format format) {
    weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
    options.mode = mode;
    options.format = format;
    weft_matrix_destroy(&p->matrix);
    double start = seconds_now();
    weft_status status = weft_matrix_from_csr(j->ctx, &p->csr, &options, &p->matrix);
    p->plan_seconds = seconds_now() - start;
    p->info = (weft_matrix_info)WEFT_MATRIX_INFO_INIT;
    return job_require(j, status == WEFT_OK, "%s: %s", p->source, weft_last_error()) &&
           job_check(j, weft_matrix_get_info(p->matrix, &p->info));
}

/* The system would grant vectors that do not fit, and kill the job once they are written. */
static bool check_room(job *j, const product *p) {
    double present = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double checking = (double)p->info.local_rows * 32;
    double needed = ((double)product_bytes(p, p->info.local_rows + p->info.local_cols) + checking) *
                    j->info.host_ranks;
    return job_require(
        j, needed < present,
        "%s: x and y, with their check, need %.3g GB of memory on a host that has %.3g GB",
        p->source, needed / 1e9, present / 1e9);
}

static bool make_vector(job *j, size_t bytes, void **device, void **host) {
    if (!job_check(j, weft_malloc(j->ctx, bytes, device)))
        return false;
    *host = j->info.device == WEFT_DEVICE_CPU ? *device : malloc(bytes + 1);
    return job_require(j, *host != NULL, "out of host memory for a vector of %.3g MB",
                       (double)bytes / 1e6);
}

static bool copy(job *j, void *to, const void *from, size_t bytes) {
    return job_check(j, to == from ? WEFT_OK : weft_copy(j->ctx, to, from, bytes));
}

static void fill_default_x(const product *p) {
    for (int64_t i = 0; i < p->info.local_cols; i++) {
        double value = 1 + (double)((p->info.first_col + i) % 7) / 8;
        if (p->csr.value_type == WEFT_F32)
            ((float *)p->host_x)[i] = (float)value;
        else
            ((double *)p->host_x)[i] = value;
    }
}

bool product_make_vectors(job *j, product *p, const char *x_path) {
    size_t x_bytes = product_bytes(p, p->info.local_cols);
    if (!check_room(j, p) || !make_vector(j, x_bytes, &p->x, &p->host_x) ||
        !make_vector(j, product_bytes(p, p->info.local_rows), &p->y, &p->host_y))
        return false;
    if (!x_path)
        fill_default_x(p);
    else if (!job_check(j, weft_vector_read(j->ctx, x_path, p->csr.value_type, p->info.local_cols,
                                            p->host_x)))
        return false;
    return copy(j, p->x, p->host_x, x_bytes);
}

bool product_poison(job *j, const product *p) {
    size_t bytes = product_bytes(p, p->info.local_rows);
    memset(p->host_y, 0xff, bytes);
    return copy(j, p->y, p->host_y, bytes);
}

void product_free(job *j, product *p) {
    weft_matrix_destroy(&p->matrix);
    weft_csr_free(&p->csr);
    if (p->host_x != p->x)
        free(p->host_x);
    if (p->host_y != p->y)
        free(p->host_y);
    weft_free(j->ctx, p->x);
    weft_free(j->ctx, p->y);
    *p = (product){0};
}
