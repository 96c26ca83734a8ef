// A WHILE node within a stream capture. A one-thread kernel sets its condition before the first
// trip and after each, since a default value would not be restored for a loop within a loop.
#include "device/cuda/launch.cuh"
#include "device/cuda/launchers.h"

#if CUDART_VERSION >= 12040
#if CUDART_VERSION < 13000
#undef cudaStreamGetCaptureInfo
#define cudaStreamGetCaptureInfo cudaStreamGetCaptureInfo_v3
#define cudaGraphAddNode cudaGraphAddNode_v2
#define cudaStreamUpdateCaptureDependencies cudaStreamUpdateCaptureDependencies_v2
#endif

namespace {

__global__ void set_condition(cudaGraphConditionalHandle condition, const int *stop) {
    pdl_wait();
    cudaGraphSetConditional(condition, *stop == 0);
}

weft_status queue_condition(const weft_stream *stream, uint64_t condition, const int *stop) {
    return launch(stream, {1, 1}, set_condition, static_cast<cudaGraphConditionalHandle>(condition),
                  stop);
}

// Where the next node of a capture goes.
struct Frontier {
    cudaGraph_t graph;
    const cudaGraphNode_t *nodes;
    const cudaGraphEdgeData *edges;
    size_t count;
};

weft_status find_frontier(cudaStream_t stream, Frontier &f) {
    cudaStreamCaptureStatus status;
    return weft_cuda_check(
        cudaStreamGetCaptureInfo(stream, &status, nullptr, &f.graph, &f.nodes, &f.edges, &f.count),
        "look into a capture");
}

weft_status add_while(cudaStream_t stream, uint64_t condition, cudaGraph_t &body) {
    Frontier f;
    cudaGraphNode_t node;
    cudaGraphNodeParams loop = {};
    loop.type = cudaGraphNodeTypeConditional;
    loop.conditional.handle = condition;
    loop.conditional.type = cudaGraphCondTypeWhile;
    loop.conditional.size = 1;
    WEFT_TRY(find_frontier(stream, f));
    WEFT_TRY(weft_cuda_check(cudaGraphAddNode(&node, f.graph, f.nodes, nullptr, f.count, &loop),
                             "add a loop to a CUDA graph"));
    body = loop.conditional.phGraph_out[0];
    return weft_cuda_check(cudaStreamUpdateCaptureDependencies(stream, &node, nullptr, 1,
                                                               cudaStreamSetCaptureDependencies),
                           "go on with a capture after a loop");
}

} // namespace

weft_status weft_cuda_begin_while(const weft_stream *stream, const weft_stream *body,
                                  const int *stop, uint64_t *condition) {
    cudaStream_t outer = static_cast<cudaStream_t>(stream->handle);
    cudaGraphConditionalHandle handle;
    cudaGraph_t graph;
    Frontier f;
    WEFT_TRY(find_frontier(outer, f));
    WEFT_TRY(weft_cuda_check(cudaGraphConditionalHandleCreate(&handle, f.graph, 0, 0),
                             "make the condition of a loop"));
    *condition = handle;
    WEFT_TRY(queue_condition(stream, handle, stop));
    WEFT_TRY(add_while(outer, handle, graph));
    return weft_cuda_check(cudaStreamBeginCaptureToGraph(static_cast<cudaStream_t>(body->handle),
                                                         graph, nullptr, nullptr, 0,
                                                         cudaStreamCaptureModeThreadLocal),
                           "capture the body of a loop");
}

weft_status weft_cuda_end_while(const weft_stream *body, const int *stop, uint64_t condition) {
    cudaGraph_t graph;
    weft_status queued = queue_condition(body, condition, stop);
    WEFT_TRY(weft_cuda_check(cudaStreamEndCapture(static_cast<cudaStream_t>(body->handle), &graph),
                             "end the body of a loop"));
    return queued;
}
#endif
