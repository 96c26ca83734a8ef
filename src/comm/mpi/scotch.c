/* Loading PT-Scotch at run time, and calling it so that it gives the same parts on every run. */
#include "comm/scotch.h"

#include "comm/mpi/mpi_communicator.h"
#include "core/library.h"
#include "core/memory.h"

#include <math.h>
#include <stdio.h>

#include <ptscotch.h>

/* clang-format off */
#define SCOTCH_CALLS(X)                                                                            \
    X(numSizeof) X(memFree) X(stratInit) X(stratExit)                                              \
    X(contextAlloc) X(contextInit) X(contextExit) X(contextOptionSetNum) X(contextRandomClone)     \
    X(contextRandomSeed) X(contextRandomReset) X(contextThreadSpawn) X(contextBindDgraph)          \
    X(dgraphAlloc) X(dgraphInit) X(dgraphExit) X(dgraphBuild) X(dgraphPart)
/* clang-format on */

enum {
    GRAPH_COPIES = 16, /* for the coarser and the folded graphs */
    /* The default strategy gives every rank a coarse graph of this size. */
    GATHERED_VERTICES = 100000,
    FIXED_BYTES = 8 << 20 /* for small graphs, and for MPI's new communicators */
};

#define DECLARE_CALL(name) __typeof__(SCOTCH_##name) *(name);
typedef struct scotch {
    SCOTCH_CALLS(DECLARE_CALL)
} scotch;

/* Each handle is null until it has been initialised. The library allocates them, since their sizes
 * differ between releases that share a soname. */
typedef struct partitioning {
    scotch calls;
    MPI_Comm comm;
    SCOTCH_Context *context;
    SCOTCH_Dgraph *graph, *bound; /* the second is the first, within the context */
    SCOTCH_Num *edge_start, *neighbours, *weights, *parts;
} partitioning;

/* A look-up through the handle searches only the library and what it was linked with. Another MPI's
 * communicators have another type, so such a PT-Scotch would crash. */
static bool shares_our_mpi(void *library) {
    int (*theirs)(int *, char ***);
    return weft_library_find(library, "PMPI_Init", &theirs) == WEFT_OK && theirs == PMPI_Init;
}

/* Upstream's builds leave it to the program to bring the library of error handlers. */
static weft_status load(scotch *calls) {
    void *library;
    weft_library_open(WEFT_SCOTCH_FOLDER, "libptscotcherr.so", RTLD_NOW | RTLD_GLOBAL, &library);
    WEFT_TRY(weft_in_file(
        "the PT-Scotch library cannot be loaded",
        weft_library_open(WEFT_SCOTCH_FOLDER, WEFT_SCOTCH_SONAME, RTLD_NOW, &library)));
    if (!shares_our_mpi(library))
        return WEFT_FAIL(WEFT_ERR_FILE, "the PT-Scotch library is for another MPI than Weft's");
#define FIND_CALL(name) WEFT_TRY(weft_library_find(library, "SCOTCH_" #name, &calls->name));
    SCOTCH_CALLS(FIND_CALL)
    if (calls->numSizeof() != (int)sizeof(SCOTCH_Num))
        return WEFT_FAIL(WEFT_ERR_FILE, "the PT-Scotch library has other integers than its header");
    return WEFT_OK;
}

weft_status weft_scotch_require(const weft_context *ctx) {
    scotch calls;
    return weft_agree(ctx, load(&calls));
}

static weft_status check(int code, const char *what) {
    return code == 0 ? WEFT_OK : WEFT_FAIL(WEFT_ERR_MEMORY, "PT-Scotch failed to %s", what);
}

static weft_status copy_graph(partitioning *p, const weft_weighted_graph *graph) {
    int64_t edges = graph->edge_start[graph->vertices];
    WEFT_TRY(WEFT_NEW(p->edge_start, graph->vertices + 1));
    WEFT_TRY(WEFT_NEW(p->neighbours, edges));
    WEFT_TRY(WEFT_NEW(p->weights, graph->vertices));
    WEFT_TRY(WEFT_NEW_ZEROED(p->parts, graph->vertices));
    for (int64_t vertex = 0; vertex <= graph->vertices; vertex++)
        p->edge_start[vertex] = (SCOTCH_Num)graph->edge_start[vertex];
    for (int64_t vertex = 0; vertex < graph->vertices; vertex++)
        p->weights[vertex] = graph->weights[vertex];
    for (int64_t edge = 0; edge < edges; edge++)
        p->neighbours[edge] = graph->neighbours[edge];
    return WEFT_OK;
}

/* A random generator of its own makes the parts independent of earlier calls. One thread makes
 * them independent of the host, and needs no more than MPI_THREAD_FUNNELED. */
static weft_status open_context(partitioning *p) {
    const scotch *s = &p->calls;
    SCOTCH_Context *context = s->contextAlloc();
    if (context && s->contextInit(context) == 0)
        p->context = context;
    else if (context)
        s->memFree(context);
    WEFT_TRY(check(!p->context ||
                       s->contextOptionSetNum(context, SCOTCH_OPTIONNUMDETERMINISTIC, 1) ||
                       s->contextRandomClone(context) || s->contextThreadSpawn(context, 1, NULL),
                   "start"));
    s->contextRandomSeed(context, 1);
    s->contextRandomReset(context);
    return WEFT_OK;
}

static weft_status open_graph(const partitioning *p, SCOTCH_Dgraph **opened) {
    SCOTCH_Dgraph *graph = p->calls.dgraphAlloc();
    if (graph && p->calls.dgraphInit(graph, p->comm) == 0)
        *opened = graph;
    else if (graph)
        p->calls.memFree(graph);
    return check(!*opened, "make a graph");
}

static weft_status prepare(partitioning *p, const weft_weighted_graph *graph) {
    WEFT_TRY(load(&p->calls));
    WEFT_TRY(copy_graph(p, graph));
    WEFT_TRY(open_context(p));
    WEFT_TRY(open_graph(p, &p->graph));
    return open_graph(p, &p->bound);
}

static weft_status find_parts(const weft_context *ctx, partitioning *p, SCOTCH_Num vertices) {
    const scotch *s = &p->calls;
    SCOTCH_Num edges = p->edge_start[vertices];
    WEFT_TRY(weft_synchronize(ctx));
    int code = s->dgraphBuild(p->graph, 0, vertices, vertices, p->edge_start, NULL, p->weights,
                              NULL, edges, edges, p->neighbours, NULL, NULL);
    WEFT_TRY(weft_agree(ctx, check(code || s->contextBindDgraph(p->context, p->graph, p->bound),
                                   "take the graph")));
    WEFT_TRY(weft_synchronize(ctx));
    SCOTCH_Strat strategy;
    s->stratInit(&strategy);
    code = s->dgraphPart(p->bound, ctx->ranks, &strategy, p->parts);
    s->stratExit(&strategy);
    for (SCOTCH_Num vertex = 0; vertex < vertices; vertex++)
        code |= p->parts[vertex] < 0 || p->parts[vertex] >= ctx->ranks;
    return weft_agree(ctx, check(code, "partition the graph"));
}

static void close_graph(const scotch *s, SCOTCH_Dgraph *graph) {
    if (!graph)
        return;
    s->dgraphExit(graph);
    s->memFree(graph);
}

static void clean_up(partitioning *p) {
    close_graph(&p->calls, p->bound);
    close_graph(&p->calls, p->graph);
    if (p->context) {
        p->calls.contextExit(p->context);
        p->calls.memFree(p->context);
    }
    if (p->comm != MPI_COMM_NULL)
        MPI_Comm_free(&p->comm);
    free(p->edge_start);
    free(p->neighbours);
    free(p->weights);
    free(p->parts);
}

static double bytes_of(int64_t vertices, int64_t edges) {
    return (double)(edges + 2 * vertices) * sizeof(SCOTCH_Num);
}

static weft_status try_allocating(double bytes) {
    void *room = weft_array((int64_t)bytes, 1);
    free(room);
    return weft_in_file("PT-Scotch's graphs", WEFT_ALLOCATED(room));
}

/* PT-Scotch crashes or waits for ever if an allocation fails on some ranks only. So each rank first
 * shows that it can have more than PT-Scotch takes at its peak: on meshes and random graphs, on 2
 * to 8 ranks, that was at most 8.5 copies of the largest share and the gathered graph. */
static weft_status require_room(const weft_context *ctx, const weft_weighted_graph *graph) {
    int64_t vertices = graph->vertices, edges = graph->edge_start[vertices];
    int64_t all[2] = {vertices, edges}, most[2] = {vertices, edges};
    WEFT_TRY(weft_reduce(ctx, all, 2, WEFT_SUM));
    if (all[1] >= SCOTCH_NUMMAX)
        return WEFT_FAIL(WEFT_ERR_LIMIT,
                         "the graph's %" PRId64 " edges need a PT-Scotch with 64-bit integers",
                         all[1]);
    WEFT_TRY(weft_reduce(ctx, most, 2, WEFT_MAX));
    double gathered = graph->expands ? 1 : fmin(1, GATHERED_VERTICES / (double)all[0]);
    double bytes = FIXED_BYTES + GRAPH_COPIES * (bytes_of(most[0], most[1]) +
                                                 gathered * bytes_of(all[0], all[1]));
    WEFT_TRY(weft_require_memory(ctx, bytes, "PT-Scotch's graphs"));
    return weft_agree(ctx, try_allocating(bytes));
}

/* PT-Scotch gets a communicator of its own, so that its tags meet none of Weft's. */
static weft_status partition(const weft_context *ctx, const weft_weighted_graph *graph,
                             partitioning *p) {
    WEFT_TRY(require_room(ctx, graph));
    const mpi_communicator *communicator = (const mpi_communicator *)ctx->communicator;
    WEFT_TRY(weft_synchronize(ctx));
    WEFT_TRY(weft_agree(ctx, MPI_CHECKED(MPI_Comm_dup, communicator->all, &p->comm)));
    WEFT_TRY(weft_agree(ctx, prepare(p, graph)));
    return find_parts(ctx, p, (SCOTCH_Num)graph->vertices);
}

weft_status weft_scotch_partition(const weft_context *ctx, const weft_weighted_graph *graph,
                                  int64_t *parts) {
    partitioning p = {.comm = MPI_COMM_NULL};
    weft_status status = partition(ctx, graph, &p);
    for (int64_t vertex = 0; status == WEFT_OK && vertex < graph->vertices; vertex++)
        parts[vertex] = p.parts[vertex];
    clean_up(&p);
    return status;
}
