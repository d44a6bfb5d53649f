/* file.h: whole files. */
#pragma once
#include "support/buf.h"
#include "support/err.h"

bool file_exists(const char *path);

/* Appends the file, or what is left to read of `fd`, up to MAX_BODY_BYTES. */
int file_read(const char *path, struct buf *out, struct err *err);
int file_read_fd(int fd, struct buf *out, struct err *err);

/* Creates or replaces a file that only this user can read. */
int file_write_private(const char *path, struct str data, struct err *err);
