/* Building the schedule of a run. Long messages are pipelined, with a stage for each chunk. */
#include "comm/exchange/schedule.h"

enum {
    EAGER_BYTES = 4032 /* what Open MPI sends at once within a host; MPICH and networks send more */
};

typedef struct writer {
    weft_exchange *plan;
    weft_schedule *schedule;
    int direction;
    int64_t stage;
    weft_move *moves[2]; /* on the host, until they are complete */
} writer;

static weft_box box_for_moves(const weft_held_view *view) {
    weft_box box = view->box;
    if (view->on_gpu)
        box.from.picks = view->gpu_picks;
    return box;
}

/* The same bytes first to end - 1 of the source and of the target. */
static weft_status add_moves(writer *w, weft_moves lists[2], bool on_gpu, const weft_box *box,
                             int64_t first, int64_t end) {
    int64_t most = on_gpu ? WEFT_GPU_MOVE_BYTES : WEFT_CPU_MOVE_BYTES,
            *count = &w->schedule->move_count[on_gpu];
    weft_moves *list = &lists[on_gpu];
    for (; first < end; first += most) {
        weft_box cuts[WEFT_MAX_CUTS];
        int cut_count = weft_box_cut(box, first, weft_min(end, first + most), cuts);
        for (const weft_box *cut = cuts; cut < cuts + cut_count; cut++) {
            weft_move move = {*cut, (uint32_t)weft_box_bytes(cut), (uint32_t)weft_box_unit(cut),
                              (uint32_t)list->tiles};
            WEFT_TRY(WEFT_GROW(w->moves[on_gpu], *count));
            w->moves[on_gpu][(*count)++] = move;
            list->count++;
            list->bytes += move.bytes;
            list->tiles += weft_ceil_div(move.bytes, (int64_t)move.unit * WEFT_TILE_UNITS);
        }
    }
    return WEFT_OK;
}

static bool goes_out(const writer *w, const weft_transfer *t) {
    return (int)t->kind == w->direction;
}

/* Whether the transfer passes through a buffer. */
static bool is_buffered(const writer *w, const weft_transfer *t) {
    bool itself = t->peer == w->plan->ctx->rank;
    return t->method == WEFT_METHOD_PACK ||
           (w->direction == WEFT_REVERSE && (itself || !goes_out(w, t)));
}

/* Here and below, `first` and `end` count within the transfer. */
static weft_status add_packing(writer *w, const weft_transfer *t, int64_t first, int64_t end) {
    const weft_held_view *view = weft_view_of(w->plan, t);
    weft_chunk_stage *stage = &w->schedule->stages[w->stage];
    weft_buffer_offset where = t->packed_at[w->direction];
    weft_box box = box_for_moves(view);
    if (!is_buffered(w, t) || (w->direction == WEFT_REVERSE && !goes_out(w, t)))
        return WEFT_OK;
    weft_box_pack_into(&box, where.slot, where.offset - t->first);
    if (!goes_out(w, t))
        box = weft_box_reversed(box);
    return add_moves(w, goes_out(w, t) ? stage->pack : stage->unpack, view->on_gpu, &box,
                     t->first + first, t->first + end);
}

static weft_status add_direct_copy(writer *w, const weft_transfer *send,
                                   const weft_transfer *receive) {
    const weft_held_view *view = weft_view_of(w->plan, send);
    weft_box from = box_for_moves(view), to = box_for_moves(weft_view_of(w->plan, receive));
    int64_t first = send->first, shift = receive->first - send->first;
    if (weft_box_is_contiguous(&to)) {
        weft_box_pack_into(&from, to.from.slot, to.from.offset + shift);
    } else if (weft_box_is_contiguous(&from)) {
        weft_box_pack_into(&to, from.from.slot, from.from.offset - shift);
        from = weft_box_reversed(to);
        first = receive->first;
    } else {
        from.to = to.from;
    }
    return add_moves(w, w->schedule->stages[w->stage].pack, view->on_gpu, &from, first,
                     first + send->bytes);
}

static weft_status open_message(writer *w, weft_message message) {
    weft_message_list *list = &w->schedule->list;
    WEFT_TRY(WEFT_GROW(list->messages, list->count));
    message.first_part = list->part_count;
    list->messages[list->count++] = message;
    return WEFT_OK;
}

static bool continues(const weft_box *part, const weft_box *next) {
    return weft_box_is_contiguous(part) && weft_box_is_contiguous(next) &&
           part->from.slot == next->from.slot &&
           part->from.offset + part->extent[0] == next->from.offset;
}

static weft_status add_part(writer *w, weft_box part) {
    weft_message_list *list = &w->schedule->list;
    weft_message *message = &list->messages[list->count - 1];
    message->bytes += (int)weft_box_bytes(&part);
    if (message->part_count > 0 && continues(&list->parts[list->part_count - 1], &part)) {
        list->parts[list->part_count - 1].extent[0] += part.extent[0];
        return WEFT_OK;
    }
    WEFT_TRY(WEFT_GROW(list->parts, list->part_count));
    list->parts[list->part_count++] = part;
    message->part_count++;
    return WEFT_OK;
}

static weft_status add_parts(writer *w, const weft_transfer *t, int64_t first, int64_t end) {
    weft_buffer_offset where = t->packed_at[w->direction];
    if (is_buffered(w, t))
        return add_part(w, weft_box_of_bytes(where.slot, where.offset + first, end - first));
    weft_box cuts[WEFT_MAX_CUTS];
    int count =
        weft_box_cut(&weft_view_of(w->plan, t)->box, t->first + first, t->first + end, cuts);
    for (int i = 0; i < count; i++)
        WEFT_TRY(add_part(w, cuts[i]));
    return WEFT_OK;
}

/* The last transfer that starts at or before byte `at`. */
static int64_t transfer_at(const weft_way *way, int64_t at) {
    int64_t found = 0;
    for (int64_t count = way->count; count > 1; count -= count / 2)
        found += way->transfers[found + count / 2]->at <= at ? count / 2 : 0;
    return found;
}

static weft_status add_message(writer *w, weft_message message, const weft_way *way, int64_t from,
                               int64_t bytes) {
    WEFT_TRY(open_message(w, message));
    for (int64_t i = transfer_at(way, from); i < way->count && way->transfers[i]->at < from + bytes;
         i++) {
        const weft_transfer *t = way->transfers[i];
        int64_t first = weft_max(0, from - t->at), end = weft_min(t->bytes, from + bytes - t->at);
        WEFT_TRY(add_packing(w, t, first, end));
        WEFT_TRY(add_parts(w, t, first, end));
    }
    return WEFT_OK;
}

/* Past MPI's eager limit a message needs a rendezvous, which costs more than a second message. */
static int64_t message_bytes(const weft_exchange *plan, int64_t bytes, int64_t chunk) {
    bool is_split = bytes > EAGER_BYTES && bytes <= INT64_C(2) * EAGER_BYTES && bytes <= chunk &&
                    !plan->sends_whole;
    return is_split ? EAGER_BYTES : chunk;
}

static weft_status add_chunk(writer *w, int peer, const weft_way *way, weft_message_kind kind) {
    int64_t chunk = weft_chunk_bytes(w->plan, way->bytes), from = w->stage * chunk;
    int64_t step = message_bytes(w->plan, way->bytes, chunk);
    for (int64_t at = from; at < weft_min(way->bytes, from + chunk); at += step)
        WEFT_TRY(add_message(w, (weft_message){kind, .peer = peer}, way, at, step));
    return WEFT_OK;
}

static bool goes_in_chunks(const weft_link *link) {
    return link->peer >= 0 && link->transport != WEFT_TRANSPORT_LOCAL &&
           link->transport != WEFT_TRANSPORT_IPC;
}

static weft_status add_link(writer *w, const weft_link *link, weft_message_kind kind) {
    const weft_way *way = &link->ways[kind == WEFT_SEND ? w->direction : !w->direction];
    if (goes_in_chunks(link))
        return add_chunk(w, link->peer, way, kind);
    if (w->stage > 0)
        return WEFT_OK;
    for (int64_t i = 0; i < way->count; i++) {
        const weft_transfer *t = way->transfers[i];
        WEFT_TRY(add_packing(w, t, 0, t->bytes));
        if (link->transport == WEFT_TRANSPORT_LOCAL && kind == WEFT_SEND && !is_buffered(w, t))
            WEFT_TRY(add_direct_copy(w, t, link->ways[WEFT_RECEIVE].transfers[i]));
    }
    if (link->transport != WEFT_TRANSPORT_IPC)
        return WEFT_OK;
    WEFT_TRY(open_message(w, (weft_message){kind, .peer = link->peer}));
    return add_part(w, weft_box_of_bytes(WEFT_HOST_BUFFER, link->tokens + kind, 1));
}

static weft_status list_shares(const weft_collective *c, int ranks, int64_t first, int64_t end,
                               int **shares) {
    WEFT_TRY(WEFT_NEW(*shares, 2 * (int64_t)ranks));
    for (int rank = 0; rank < ranks; rank++) {
        int64_t from = weft_min(end, weft_max(first, c->starts[rank]));
        (*shares)[rank] = (int)(weft_max(from, weft_min(end, c->starts[rank + 1])) - from);
        (*shares)[ranks + rank] = (int)(from - first);
    }
    return WEFT_OK;
}

/* MPI pipelines its own collectives, so they are cut only to fit its counts. */
static weft_status add_collective(writer *w, const weft_collective *c) {
    weft_message_list *list = &w->schedule->list;
    int64_t piece = weft_round_up(w->plan->ctx->communicator->piece_bytes, WEFT_WIDEST_UNIT);
    for (int64_t first = 0; first < c->bytes; first += piece) {
        int64_t end =
            first + piece < c->bytes ? first + piece : c->bytes + (c->starts ? 0 : c->flag_bytes);
        WEFT_TRY(open_message(w, c->message));
        WEFT_TRY(
            add_part(w, weft_box_of_bytes(c->place.slot, c->place.offset + first, end - first)));
        if (c->starts)
            WEFT_TRY(list_shares(c, w->plan->ctx->ranks, first, end,
                                 &list->messages[list->count - 1].shares));
    }
    if (!c->starts || c->flag_bytes == 0)
        return WEFT_OK;
    WEFT_TRY(
        open_message(w, (weft_message){WEFT_ALLREDUCE, .type = WEFT_I32, .reduction = WEFT_MAX}));
    return add_part(w, weft_box_of_bytes(c->flag.slot, c->flag.offset, c->flag_bytes));
}

static weft_status write_stage(writer *w, weft_chunk_stage *stage) {
    const weft_exchange *plan = w->plan;
    stage->first_receive = w->schedule->list.count;
    for (int i = 0; i < plan->link_count; i++)
        WEFT_TRY(add_link(w, &plan->links[i], WEFT_RECEIVE));
    stage->first_send = w->schedule->list.count;
    for (int i = 0; i < plan->link_count; i++)
        WEFT_TRY(add_link(w, &plan->links[i], WEFT_SEND));
    if (plan->collective)
        WEFT_TRY(add_collective(w, plan->collective));
    stage->end = w->schedule->list.count;
    return plan->fences ? plan->ctx->device.ops->create_event(false, &stage->packed) : WEFT_OK;
}

static int64_t count_stages(const weft_exchange *plan) {
    int64_t most = 1;
    for (const weft_link *link = plan->links; link < plan->links + plan->link_count; link++)
        for (int way = 0; goes_in_chunks(link) && way < 2; way++)
            most = weft_max(most, weft_chunk_count(plan, link->ways[way].bytes));
    return most;
}

/* The moves were written stage by stage, the unpacking first. */
static void point_at_moves(weft_schedule *schedule, bool on_gpu) {
    weft_move *next = schedule->moves[on_gpu];
    for (weft_chunk_stage *stage = schedule->stages;
         next && stage < schedule->stages + schedule->stage_count; stage++) {
        stage->unpack[on_gpu].list = next;
        stage->pack[on_gpu].list = next + stage->unpack[on_gpu].count;
        next += stage->unpack[on_gpu].count + stage->pack[on_gpu].count;
    }
}

weft_status weft_exchange_schedule(weft_exchange *plan, int direction) {
    weft_schedule *schedule = &plan->schedules[direction];
    writer w = {plan, schedule, .direction = direction};
    WEFT_TRY(WEFT_NEW_ZEROED(schedule->stages, count_stages(plan)));
    schedule->stage_count = count_stages(plan);
    weft_status status = WEFT_OK;
    for (; status == WEFT_OK && w.stage < schedule->stage_count; w.stage++)
        status = write_stage(&w, &schedule->stages[w.stage]);
    schedule->moves[0] = w.moves[0];
    if (status != WEFT_OK) {
        free(w.moves[1]);
        return status;
    }
    schedule->moves[1] = w.moves[1];
    WEFT_TRY(weft_device_adopt(weft_upload_stream(plan), &schedule->moves[1],
                               (size_t)schedule->move_count[1] * sizeof(weft_move)));
    point_at_moves(schedule, false);
    point_at_moves(schedule, true);
    return WEFT_OK;
}
