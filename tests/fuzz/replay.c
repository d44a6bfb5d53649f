/* replay.c: gives a fuzz target each file of a folder, without libFuzzer. */
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "support/file.h"
#include "tests/fuzz/fuzz.h"

static int replay(const char *path, struct err *err)
{
    autobuf text = { 0 };
    if (file_read(path, &text, err) < 0)
        return -1;

    /* A copy with no final NUL, so that ASan sees a read past the end. */
    autofree uint8_t *data = xmalloc(text.len);
    memcpy(data, buf_text(&text), text.len);
    fprintf(stderr, "%s\n", path);
    return LLVMFuzzerTestOneInput(data, text.len);
}

int main(int argc, char **argv)
{
    autofree char *pattern = xformat("%s/*", argc > 1 ? argv[1] : ".");
    CLEANUP(globfree) glob_t seeds = { 0 };
    struct err err;

    if (glob(pattern, 0, NULL, &seeds) != 0) {
        fprintf(stderr, "no seed matches %s\n", pattern);
        return 1;
    }
    for (size_t i = 0; i < seeds.gl_pathc; i++) {
        if (replay(seeds.gl_pathv[i], &err) < 0) {
            fprintf(stderr, "%s\n", err.text);
            return 1;
        }
    }
    return 0;
}
