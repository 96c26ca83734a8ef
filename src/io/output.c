#include "io/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static weft_status fail(const weft_output *output) {
    return WEFT_FAIL(WEFT_ERR_FILE, "cannot write %s: %s", output->path, strerror(errno));
}

/* Beside the target, since a file can be renamed only within its file system. */
static weft_status open_partial(weft_output *output) {
    const char *slash = strrchr(output->target, '/');
    int folder = slash ? (int)(slash + 1 - output->target) : 0;
    for (int attempt = 0; !output->file && attempt < 100 && (attempt == 0 || errno == EEXIST);
         attempt++) {
        snprintf(output->partial, sizeof output->partial, "%.*s.weft-%ld-%d.partial", folder,
                 output->target, (long)getpid(), attempt);
        output->file = fopen(output->partial, "wxe");
    }
    if (output->file)
        return WEFT_OK;
    output->partial[0] = 0;
    return fail(output);
}

weft_status weft_output_open(const char *path, weft_output *output) {
    *output = (weft_output){.path = path};
    struct stat older;
    bool exists = stat(path, &older) == 0;
    if (exists && !S_ISREG(older.st_mode)) {
        output->file = fopen(path, "we");
        return output->file ? WEFT_OK : fail(output);
    }
    if (exists ? access(path, W_OK) != 0 || !realpath(path, output->target) : errno != ENOENT)
        return fail(output);
    if (!exists)
        snprintf(output->target, sizeof output->target, "%s", path);
    WEFT_TRY(open_partial(output));
    if (exists)
        fchmod(fileno(output->file), older.st_mode & 0777);
    return WEFT_OK;
}

weft_status weft_output_write(weft_output *output, const void *bytes, size_t count) {
    return fwrite(bytes, 1, count, output->file) == count ? WEFT_OK : fail(output);
}

weft_status weft_output_commit(weft_output *output) {
    bool replaces = output->partial[0];
    if (fflush(output->file) != 0 || (replaces && fsync(fileno(output->file)) != 0))
        return fail(output);
    FILE *file = output->file;
    output->file = NULL;
    if (fclose(file) != 0 || (replaces && rename(output->partial, output->target) != 0))
        return fail(output);
    output->partial[0] = 0;
    return WEFT_OK;
}

void weft_output_abandon(weft_output *output) {
    if (output->file)
        fclose(output->file);
    if (output->partial[0])
        unlink(output->partial);
    output->file = NULL;
    output->partial[0] = 0;
}
