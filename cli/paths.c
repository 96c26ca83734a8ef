/* Identifying a file through its links, even before it exists. */
#include "paths.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40
};

/* A file, or for one that does not exist yet, its folder and its name there. */
typedef struct identity {
    struct stat status;
    char name[PATH_MAX];
} identity;

/* Up to and with the last slash. */
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* An output is written through a link whose target is missing, where realpath gives up. */
static void follow_links(char path[PATH_MAX]) {
    char link[PATH_MAX];
    for (int step = 0; step < MAX_LINKS; step++) {
        ssize_t got = readlink(path, link, sizeof link);
        if (got < 0)
            return;
        int kept = link[0] == '/' ? 0 : folder_length(path);
        snprintf(path + kept, (size_t)(PATH_MAX - kept), "%.*s", (int)got, link);
    }
}

static bool identify(const char *path, identity *id) {
    char target[PATH_MAX], folder[PATH_MAX + 1];
    id->name[0] = 0;
    if (stat(path, &id->status) == 0)
        return S_ISREG(id->status.st_mode);
    snprintf(target, sizeof target, "%s", path);
    follow_links(target);
    snprintf(id->name, sizeof id->name, "%s", target + folder_length(target));
    snprintf(folder, sizeof folder, "%.*s.", folder_length(target), target);
    return stat(folder, &id->status) == 0;
}

/* Whether two paths lead to one file, or will once it is written. */
static bool is_same_file(const char *first, const char *second) {
    identity a, b;
    return identify(first, &a) && identify(second, &b) && a.status.st_dev == b.status.st_dev &&
           a.status.st_ino == b.status.st_ino && strcmp(a.name, b.name) == 0;
}

bool is_within_file(const char *input, const char *file) {
    char start[PATH_MAX];
    if (access(input, F_OK) == 0)
        return false;
    for (const char *end = strpbrk(input, ":/"); end; end = strpbrk(end + 1, ":/")) {
        snprintf(start, sizeof start, "%.*s", (int)(end - input), input);
        if (access(start, F_OK) == 0 && is_same_file(start, file))
            return true;
    }
    return false;
}

bool would_replace(const char *output, const char *input) {
    return is_same_file(output, input) || is_within_file(input, output);
}
