/* The caller's own preconditioner. */
#include "solve/precond/precond.h"

static void record(const void *self, const weft_precond_input *in, const weft_recorder *r,
                   weft_vec x, weft_vec y) {
    weft_callback callback = {in->options->precondition, in->options->precondition_user};
    (void)self;
    weft_record_callback(r, "preconditioner", callback, x, y);
}

const weft_precond_ops weft_callback_precond_ops = {
    .name = "callback",
    .title = "the caller's preconditioner",
    .keeps_given_order = true,
    .record = record,
};
