#include "controller/plan/tally.h"

enum { NAMES_SHOWN = 5 };

void tally_add(struct tally *tally, const char *name)
{
    if (tally->count++ < NAMES_SHOWN)
        buf_format(&tally->names, "%s%s", tally->names.len ? ", " : "", name);
}

void tally_free(struct tally *tally)
{
    buf_free(&tally->names);
    tally->count = 0;
}

void tally_write_names(struct buf *out, const struct tally *tally)
{
    buf_add(out, buf_str(&tally->names));
    if (tally->count > NAMES_SHOWN)
        buf_format(out, " and %zu more", tally->count - NAMES_SHOWN);
}

char *tally_describe(const struct tally *tally, const char *verb)
{
    autobuf text = { 0 };

    if (tally->count == 1)
        return xformat("%s Application \"%s\"", verb, buf_text(&tally->names));
    buf_format(&text, "%s %zu Applications: ", verb, tally->count);
    tally_write_names(&text, tally);
    return buf_take(&text);
}

void faults_add(struct faults *faults, const char *application, const char *message)
{
    /* The name may be the fault, by its length. */
    if (faults->count++ == 0)
        faults->first = xformat("Application \"%.260s\": %s", application, message);
}

void faults_free(struct faults *faults)
{
    free(faults->first);
    *faults = (struct faults){ 0 };
}

char *faults_describe(const struct faults *faults)
{
    if (faults->count > 1)
        return xformat("%s (and %zu more)", faults->first, faults->count - 1);
    return faults->first ? xstrdup(faults->first) : NULL;
}
