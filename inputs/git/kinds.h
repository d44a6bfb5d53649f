/* kinds.h: the inputs that reading a repository is made of. REMOTE is described in remote.h, and
 * LISTING in listing.h. */
#pragma once
#include "inputs/input_kind.h"

/* Of a listing, and of all the files that one request asks for. */
#define GIT_MAX_TOTAL_BYTES ((size_t)256 << 20)

/* {remote} gives a LISTING of all refs. */
extern const struct input_kind git_refs_input;

/* {remote, commit} gives {commit, listing}. The commit asked for may be abbreviated, or be the ID
 * of an annotated tag; the one given is neither. */
extern const struct input_kind git_commit_input;

/* {remote, commit, files: [ID...]} gives their contents, with null for one that is too large. */
extern const struct input_kind git_blobs_input;

/* {remote, commit, policy} gives true, or fails; see policy.h. */
extern const struct input_kind git_signature_input;

/* {text} of a .gitmodules file gives {PATH: {url, update}}. */
extern const struct input_kind git_modules_input;

/* {directory} gives {listing} of a working tree. */
extern const struct input_kind git_working_tree_input;

/* {directory, files: [PATH...]} gives their contents, or for a link its target. */
extern const struct input_kind git_working_files_input;
