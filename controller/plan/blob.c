#include "controller/plan/blob.h"

#include <pthread.h>

#include "support/map.h"

/* A blob loses holders only under the lock, so one that is found here is alive. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map blobs; /* by their text */

static struct blob *create(struct str text)
{
    struct blob *blob = xmalloc(sizeof(*blob) + text.len + 1);

    atomic_init(&blob->holders, 1);
    blob->len = text.len;
    if (text.len)
        memcpy(blob->text, text.ptr, text.len);
    blob->text[text.len] = '\0';
    map_put(&blobs, blob_str(blob), blob);
    return blob;
}

struct blob *blob_of(struct str text)
{
    pthread_mutex_lock(&lock);

    struct blob *known = map_get(&blobs, text);
    struct blob *blob = known ? blob_hold(known) : create(text);

    pthread_mutex_unlock(&lock);
    return blob;
}

void blob_drop(struct blob *blob)
{
    if (!blob)
        return;
    pthread_mutex_lock(&lock);
    if (--blob->holders == 0) {
        map_remove(&blobs, blob_str(blob));
        free(blob);
    }
    pthread_mutex_unlock(&lock);
}
