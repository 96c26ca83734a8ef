/* Exchanges beside the caller's own MPI: raw datatypes, and threads. */
#include "fields.h"

#include "weft/weft_mpi.h"

#include <pthread.h>

static void a_raw_datatype_is_the_view(weft_context *ctx) {
    MPI_Datatype elements[] = {MPI_DOUBLE, MPI_FLOAT, MPI_INT32_T, MPI_INT64_T, MPI_BYTE};
    for (int number = 0; number < 200; number++) {
        describe_case("trial %d", number);
        dice d = {(uint64_t)number << 32};
        shape s = random_shape(&d, true);
        ring r = {random_field(&d, s, true), dense_field(s, WEFT_ORDER_C), NULL};
        MPI_Datatype type;
        char *plain =
            (char *)place_field(ctx, r.received, false) + r.received->view.offset * s.element_bytes;
        place_field(ctx, r.sent, false);
        load_ring(ctx, &r, 1);
        EXPECT_OK(weft_view_get_datatype(&r.sent->view, &type));
        MPI_Sendrecv(r.sent->view.array, 1, type, next_rank(ctx), 0, plain,
                     (int)(r.sent->count * (s.type == WEFT_BYTES ? s.element_bytes : 1)),
                     elements[s.type], previous_rank(ctx), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        expect_field(ctx, r.received);
        MPI_Type_free(&type);
        release_scratch(ctx);
    }
}

static void a_raw_datatype_counts_past_int(weft_context *ctx) {
    const int64_t count = INT64_C(5000000003);
    for (int64_t stride = 1; stride <= 2; stride++) {
        weft_view view = {sizeof view, ctx, 7, {count}, {stride}, .type = WEFT_F32, .dims = 1};
        MPI_Datatype type;
        MPI_Count size, first, extent;
        EXPECT_OK(weft_view_get_datatype(&view, &type));
        MPI_Type_size_x(type, &size);
        MPI_Type_get_true_extent_x(type, &first, &extent);
        EXPECT(size == 4 * count && first == 28 && extent == 4 * (stride * (count - 1) + 1));
        MPI_Type_free(&type);
    }
}

static void *run_often(void *plan) {
    for (int run = 0; run < 50; run++)
        EXPECT_OK(weft_exchange_run(plan));
    return NULL;
}

static void two_threads_run_two_plans(weft_context *ctx) {
    int level;
    MPI_Query_thread(&level);
    if (level != MPI_THREAD_MULTIPLE)
        skip_suite("this MPI does not give MPI_THREAD_MULTIPLE");
    ring rings[2];
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        rings[i] = make_ring(ctx, 3000, true, NULL);
        load_ring(ctx, &rings[i], (uint64_t)i);
    }
    for (int i = 0; i < 2; i++)
        EXPECT(!pthread_create(&threads[i], NULL, run_often, rings[i].plan));
    for (int i = 0; i < 2; i++)
        EXPECT(!pthread_join(threads[i], NULL));
    for (int i = 0; i < 2; i++) {
        expect_field(ctx, rings[i].received);
        weft_exchange_destroy(&rings[i].plan);
    }
}

const test datatype_tests[] = {
    TEST(a_raw_datatype_is_the_view), TEST(a_raw_datatype_counts_past_int), {0}};
const test thread_tests[] = {TEST(two_threads_run_two_plans), {0}};
