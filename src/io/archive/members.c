/* What the names of an archive's members say of them. */
#include "io/archive/members.h"

#include "io/stream/output.h"

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Whether the first `length` bytes of a path end in whole parts that are `name`. */
static bool ends_in_parts(const char *path, size_t length, const char *name, size_t name_length) {
    return length >= name_length && memcmp(path + length - name_length, name, name_length) == 0 &&
           (length == name_length || path[length - name_length - 1] == '/');
}

weft_fit weft_fit_by_role(const char *path, bool wants_vector) {
    const char *name = last_part(path);
    if (name[0] == '.') /* as are the files in which macOS keeps attributes */
        return WEFT_UNFIT;
    if (!weft_has_extension(name, ".mtx") && !weft_has_extension(name, ".rb"))
        return WEFT_ANY_FILE;
    size_t stem = (size_t)(strrchr(name, '.') - name);
    bool is_side = stem > 2 && strncmp(name + stem - 2, "_b", 2) == 0;
    if (name > path && ends_in_parts(path, (size_t)(name - 1 - path), name, stem))
        return wants_vector ? WEFT_LIKELY : WEFT_CERTAIN;
    return !is_side ? WEFT_LIKELY : wants_vector ? WEFT_MAIN : WEFT_ANY_FILE;
}

weft_fit weft_fit_by_name(const char *path, const char *name) {
    size_t length = strlen(path), name_length = strlen(name);
    if (weft_has_extension(path, ".npy") && !weft_has_extension(name, ".npy"))
        length -= strlen(".npy");
    if (!ends_in_parts(path, length, name, name_length))
        return WEFT_UNFIT;
    return length == name_length ? WEFT_CERTAIN : WEFT_LIKELY;
}

bool weft_is_sparse_npz_member(const char *path) {
    static const char *const names[] = {"indices.npy", "indptr.npy",   "offsets.npy", "row.npy",
                                        "col.npy",     "coords.npy",   "format.npy",  "shape.npy",
                                        "data.npy",    "_is_array.npy"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(path, names[i]) == 0)
            return true;
    return false;
}
