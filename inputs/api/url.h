/* url.h: the parts of http and https URLs that decide where credentials may go. */
#pragma once
#include "support/err.h"

struct url {
    char *text;   /* all of it, normalised */
    char *origin; /* "https://host", in lower case, with a port unless it is the default */
    char *host;   /* the origin without its scheme; part of `origin` */
    char *path;
};

/* `text` may be relative if there is a `base`. The error does not quote it. */
int url_parse(const char *text, const struct url *base, struct url *out, struct err *err);
void url_free(struct url *url);
#define autourl CLEANUP(url_free) struct url

/* As url_parse(), for a redirect or link that a server gave at `from`. Another origin is an error,
 * except for a move from http to https on the default ports. */
int url_follow(const struct url *from, const char *link, struct url *out, struct err *err);
