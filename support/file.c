#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "support/bounds.h"

enum { CHUNK = 16384 };

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

int file_read_fd(int fd, struct buf *out, struct err *err)
{
    for (size_t total = 0; total <= MAX_BODY_BYTES;) {
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, buf_reserve(out, CHUNK), CHUNK));

        if (count < 0)
            return err_set(err, "%s", strerror(errno));
        if (count == 0)
            return 0;
        buf_advance(out, count);
        total += count;
    }
    return err_set(err, "larger than the limit of %zu MiB", MAX_BODY_BYTES >> 20);
}

int file_read(const char *path, struct buf *out, struct err *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return err_set(err, "%s: %s", path, strerror(errno));

    int result = file_read_fd(fd, out, err);
    close(fd);
    return result < 0 ? err_wrap(err, "%s", path) : 0;
}

int file_write_private(const char *path, struct str data, struct err *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);

    if (fd < 0)
        return err_set(err, "%s: %s", path, strerror(errno));
    while (data.len) {
        ssize_t count = TEMP_FAILURE_RETRY(write(fd, data.ptr, data.len));

        if (count < 0) {
            err_write(err, "%s: %s", path, strerror(errno));
            close(fd);
            return -1;
        }
        data = str_slice(data, count, data.len);
    }
    return close(fd) < 0 ? err_set(err, "%s: %s", path, strerror(errno)) : 0;
}
