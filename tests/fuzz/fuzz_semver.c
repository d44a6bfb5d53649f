/* The first line is a version and the rest a constraint. A version reads back from what it is
 * written as, and satisfies itself. */
#include "support/scan.h"
#include "support/semver.h"
#include "tests/fuzz/fuzz.h"

/* 1 or 0, or -1 if `text` is no constraint. */
static int satisfies(const struct semver *version, struct str text)
{
    struct semver_constraint *constraint;
    struct err err;

    if (semver_constraint_parse(text, &constraint, &err) < 0)
        return -1;

    bool satisfied = semver_satisfies(version, constraint);
    semver_constraint_free(constraint);
    return satisfied;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str rest = { (const char *)data, size };
    struct semver version = { .major = 1 };
    struct semver again;
    autobuf written = { 0 };

    semver_parse(scan_until(&rest, "\n"), &version);
    satisfies(&version, rest);
    semver_write(&written, &version);
    if (!semver_parse(buf_str(&written), &again) || semver_compare(&version, &again) != 0 ||
        satisfies(&version, buf_str(&written)) == 0)
        abort();
    return 0;
}
