/* Declaring the options, which also lists them under -help. */
#include "options.h"

enum {
    MAX_CHOICES = 32
};

static PetscErrorCode read_method(option_items PetscOptionsObject, plugin_options *o) {
    const char *names[MAX_CHOICES];
    PetscInt count = 0;
    while ((names[count] = weft_solver_method_name((weft_solver_method)count)))
        count++;
    PetscCall(PetscOptionsEList("-weft_method", "Krylov method", "KSPWEFT", names, count,
                                names[o->method], &o->method, NULL));
    PetscCall(PetscOptionsInt("-weft_restart", "Restart of gmres; -1 is automatic", "KSPWEFT",
                              o->restart, &o->restart, NULL));
    return 0;
}

/* Every preconditioner but the callback is offered. */
static PetscErrorCode read_precond(option_items PetscOptionsObject, plugin_options *o) {
    const char *names[MAX_CHOICES];
    PetscInt count = 0, choice = o->precond - (o->precond > WEFT_PRECOND_CALLBACK);
    while ((names[count] =
                weft_precond_name((weft_precond)(count + (count >= WEFT_PRECOND_CALLBACK)))))
        count++;
    PetscCall(PetscOptionsEList("-weft_precond", "Preconditioner", "KSPWEFT", names, count,
                                names[choice], &choice, NULL));
    o->precond = choice + (choice >= WEFT_PRECOND_CALLBACK);
    PetscCall(PetscOptionsInt("-weft_block_size",
                              "Unknowns at a node; -1 takes the Mat's, or detects", "KSPWEFT",
                              o->block_size, &o->block_size, NULL));
    PetscCall(PetscOptionsInt("-weft_degree", "Degree of chebyshev; -1 is automatic", "KSPWEFT",
                              o->degree, &o->degree, NULL));
    return 0;
}

static PetscErrorCode read_device(option_items PetscOptionsObject, plugin_options *o) {
    static const char *const devices[] = {"auto", "cpu", "cuda"};
    PetscCall(PetscOptionsEList("-weft_device",
                                "Where to compute; auto takes a GPU if there is one", "KSPWEFT",
                                devices, 3, devices[o->device], &o->device, NULL));
    PetscCall(PetscOptionsInt("-weft_gpu", "Which GPU; with -1 a host's ranks take them in turn",
                              "KSPWEFT", o->gpu, &o->gpu, NULL));
    PetscCall(PetscOptionsInt("-weft_threads", "Threads of each rank; -1 is its share of the cores",
                              "KSPWEFT", o->threads, &o->threads, NULL));
    return 0;
}

PetscErrorCode options_read(option_items PetscOptionsObject, bool has_method, plugin_options *o) {
    PetscOptionsHeadBegin(PetscOptionsObject, "Weft options");
    if (has_method)
        PetscCall(read_method(PetscOptionsObject, o));
    PetscCall(read_precond(PetscOptionsObject, o));
    PetscCall(read_device(PetscOptionsObject, o));
    PetscCall(PetscOptionsBool("-weft_reproducible", "The same bits on any number of ranks",
                               "KSPWEFT", o->is_reproducible, &o->is_reproducible, NULL));
    PetscCall(PetscOptionsBool("-weft_keep_order", "Never reorder the rows inside Weft", "KSPWEFT",
                               o->keeps_order, &o->keeps_order, NULL));
    PetscOptionsHeadEnd();
    return 0;
}
