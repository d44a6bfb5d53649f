#include "support/compressed.h"

#include <lz4.h>
#include <pthread.h>

#include "support/map.h"

/* A text loses holders only under the lock, so one that is found here is alive. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map texts; /* by digest */

/* False if that saves less than half. A text keeps its dictionary alive, so it takes none that is
 * much longer than itself. */
static bool compress(struct buf *out, struct str text, const struct compressed *dictionary)
{
    size_t most = text.len / 2;
    LZ4_stream_t stream;

    if (dictionary->len > 2 * text.len)
        return false;
    LZ4_initStream(&stream, sizeof(stream));
    LZ4_loadDict(&stream, dictionary->stored, (int)dictionary->len);
    buf_advance(out, LZ4_compress_fast_continue(&stream, text.ptr, buf_reserve(out, most),
                                                (int)text.len, (int)most, 1));
    return out->len > 0;
}

static struct compressed *create(struct str text, struct digest digest, struct compressed *similar)
{
    struct compressed *dictionary = similar && similar->dictionary ? similar->dictionary : similar;
    autobuf shorter = { 0 };

    if (dictionary && !compress(&shorter, text, dictionary))
        dictionary = NULL;

    struct str stored = dictionary ? buf_str(&shorter) : text;
    struct compressed *compressed =
        xmalloc(MAX(sizeof(*compressed), offsetof(struct compressed, stored) + stored.len + 1));

    atomic_init(&compressed->refs, 1);
    compressed->len = text.len;
    compressed->digest = digest;
    compressed->dictionary = compressed_ref(dictionary);
    compressed->stored_len = stored.len;
    memcpy(compressed->stored, stored.ptr, stored.len);
    compressed->stored[stored.len] = '\0';
    map_put(&texts, digest_str(&compressed->digest), compressed);
    return compressed;
}

static struct compressed *find_or_create(struct str text, struct digest digest,
                                         struct compressed *similar)
{
    pthread_mutex_lock(&lock);

    struct compressed *known = map_get(&texts, digest_str(&digest));
    struct compressed *compressed = known ? compressed_ref(known) : create(text, digest, similar);

    pthread_mutex_unlock(&lock);
    return compressed;
}

struct compressed *compressed_of(struct str text, struct compressed *similar)
{
    return text.len ? find_or_create(text, digest_of(text), similar) : NULL;
}

struct compressed *compressed_ref(struct compressed *compressed)
{
    if (compressed)
        compressed->refs++;
    return compressed;
}

void compressed_unref(struct compressed *compressed)
{
    pthread_mutex_lock(&lock);
    while (compressed && --compressed->refs == 0) {
        struct compressed *dictionary = compressed->dictionary;

        map_remove(&texts, digest_str(&compressed->digest));
        free(compressed);
        compressed = dictionary;
    }
    pthread_mutex_unlock(&lock);
}

struct str compressed_str(const struct compressed *compressed, struct buf *scratch)
{
    if (!compressed)
        return STR("");

    const struct compressed *dictionary = compressed->dictionary;
    if (!dictionary)
        return (struct str){ compressed->stored, compressed->len };

    int len = (int)compressed->len;
    buf_truncate(scratch, 0);
    if (LZ4_decompress_safe_usingDict(compressed->stored, buf_reserve(scratch, len),
                                      (int)compressed->stored_len, len, dictionary->stored,
                                      (int)dictionary->len) != len)
        abort();
    buf_advance(scratch, len);
    return buf_str(scratch);
}

bool compressed_update(struct compressed **slot, struct str text, struct compressed *similar)
{
    struct compressed *earlier = *slot;
    struct digest digest = digest_of(text);

    if (earlier ? digest_equal(earlier->digest, digest) : text.len == 0)
        return false;
    *slot = text.len ? find_or_create(text, digest, similar) : NULL;
    compressed_unref(earlier);
    return true;
}
