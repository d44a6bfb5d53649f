/* semver.h: semantic versions and constraints, in the dialect of Masterminds/semver v3. */
#pragma once
#include "support/buf.h"
#include "support/err.h"

/* The strings are borrowed from the text that was parsed. */
struct semver {
    uint64_t major;
    uint64_t minor;
    uint64_t patch;
    struct str prerelease;
    struct str metadata;
};

/* Takes a leading "v", leading zeros and missing parts: "v1.02" is 1.2.0. */
bool semver_parse(struct str text, struct semver *out);
/* -1, 0 or 1. Metadata does not count. */
int semver_compare(const struct semver *a, const struct semver *b);
/* "1.2.0-rc.1+build". */
void semver_write(struct buf *out, const struct semver *version);

bool semver_is_prerelease(struct str text);
bool semver_is_metadata(struct str text);

/* Such as ">=1.2, <2 || 3.x", "~1.2", "^0.3" or "1.0 - 1.4". A bare version is one too. */
struct semver_constraint;

/* Copies `text`. */
int semver_constraint_parse(struct str text, struct semver_constraint **out, struct err *err);
/* Accepts NULL. */
void semver_constraint_free(struct semver_constraint *constraint);

/* A prerelease can satisfy only an alternative that names a prerelease itself. */
bool semver_satisfies(const struct semver *version, const struct semver_constraint *constraint);
