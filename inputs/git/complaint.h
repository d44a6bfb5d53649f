/* complaint.h: what a git command says when it fails. */
#pragma once
#include "inputs/git/access.h"
#include "support/process.h"

enum git_complaint {
    GIT_OTHER_COMPLAINT, /* or none; asking in another way may work */
    GIT_REFUSED,         /* the server wants other credentials */
    GIT_REDIRECTED,
    GIT_UNREACHABLE,
};

enum git_complaint git_complaint_of(const struct process_result *result);

/* Sets a message of one line that holds no secret, with advice where there is some. */
void git_complaint_describe(const struct git_access *access, const struct process_result *result,
                            struct err *err);
