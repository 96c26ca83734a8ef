/* C = A B with bf16 factors and an f32 result, on a GPU if there is one. */
#include <weft/weft.h>

#include <stdio.h>

static weft_status place(weft_context *ctx, const float values[6], void **array) {
    uint16_t halves[6];
    weft_status status = weft_convert(6, WEFT_F32, values, WEFT_BF16, halves);
    status = status ? status : weft_malloc(ctx, sizeof halves, array);
    return status ? status : weft_copy(ctx, *array, halves, sizeof halves);
}

int main(void) {
    const float a_values[] = {1, 2, 3, 4, 5, 6}, b_values[] = {1, 0, 0, 1, 2, -1};
    float result[4] = {0};

    weft_gemm_problem problem = WEFT_GEMM_PROBLEM_INIT; /* row-major, without gaps */
    problem.m = problem.n = 2;
    problem.k = 3;
    problem.type = WEFT_BF16;
    problem.c_in_f32 = 1;

    weft_context *ctx = NULL;
    weft_gemm *gemm = NULL;
    void *a = NULL, *b = NULL, *c = NULL;
    if (weft_context_create(NULL, &ctx) || place(ctx, a_values, &a) || place(ctx, b_values, &b) ||
        weft_malloc(ctx, sizeof result, &c) || weft_gemm_create(ctx, &problem, NULL, &gemm) ||
        weft_gemm_run(gemm, 1, a, b, 0, c) || weft_copy(ctx, result, c, sizeof result))
        fprintf(stderr, "%s\n", weft_last_error());
    else
        printf("C = (%g, %g; %g, %g)\n", result[0], result[1], result[2], result[3]);
    weft_gemm_destroy(&gemm);
    weft_free(ctx, a);
    weft_free(ctx, b);
    weft_free(ctx, c);
    weft_context_destroy(&ctx);
    return result[0] == 7 && result[1] == -1 && result[2] == 16 && result[3] == -1 ? 0 : 1;
}
