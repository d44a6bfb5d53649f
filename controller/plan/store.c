#include "controller/plan/store.h"

struct live *store_get(const struct store *store, const char *key)
{
    return map_get(&store->applications, str_of(key));
}

const struct map *store_family(const struct store *store, const char *set)
{
    static const struct map none;
    const struct family *family = map_get(&store->families, str_of(set));

    return family ? &family->members : &none;
}

struct live **store_family_sorted(const struct store *store, const char *set)
{
    const struct map *members = store_family(store, set);
    struct live **lives = map_values(members);

    lives_sort(lives, members->count);
    return lives;
}

static void tell(const struct store *store, struct live *live, unsigned changes)
{
    if (store->on_change && changes)
        store->on_change(live, changes, store->arg);
}

static void leave_family(struct store *store, struct live *live)
{
    struct family *family = STEAL(live->family);

    free(STEAL(live->progress));
    live->cleared_for_deletion = false;
    if (!family)
        return;
    map_remove(&family->members, str_of(live->key));
    if (family->members.count == 0) {
        map_remove(&store->families, str_of(family->key));
        map_free(&family->members);
        free(family);
    }
}

static void join_family(struct store *store, struct live *live, struct str key)
{
    struct family *family = map_get(&store->families, key);

    if (!family) {
        family = xcalloc(1, sizeof(*family) + key.len + 1);
        memcpy(family->key, key.ptr, key.len);
        map_put(&store->families, str_of(family->key), family);
    }
    map_put(&family->members, str_of(live->key), live);
    live->family = family;
}

static void follow_controller(struct store *store, struct live *live)
{
    struct str set_name = owner_set_name(live_controller(live));
    autofree char *key = key_beside(live->key, set_name);

    if (live_belongs_to(live, key))
        return;
    if (live->family)
        tell(store, live, LIVE_OWNED | LIVE_OWNER | LIVE_LEFT);
    leave_family(store, live);
    if (set_name.len)
        join_family(store, live, str_of(key));
}

static void drop(struct store *store, struct live *live)
{
    map_remove(&store->applications, str_of(live->key));
    tell(store, live, LIVE_OWNED | LIVE_OWNER | LIVE_LEFT);
    leave_family(store, live);
    live_free(live);
}

static struct live *find(const struct store *store, const struct envelope *envelope)
{
    autobuf key = { 0 };

    envelope_key(&key, envelope);
    return map_get(&store->applications, buf_str(&key));
}

static bool is_ahead_of(const struct live *live, const struct envelope *envelope)
{
    return live && envelope->version && live->version > envelope->version;
}

static void take(struct store *store, struct live *live, const struct envelope *envelope)
{
    unsigned changes = 0;

    if (live && !str_equal(blob_str(live->uid), envelope->uid))
        drop(store, STEAL(live));
    if (!live) {
        live = live_create(envelope);
        map_put(&store->applications, str_of(live->key), live);
        changes = LIVE_OWNER;
    }
    changes |= live_update(live, envelope, store->with_reports);
    live->listed = true;
    if (changes & LIVE_OWNER)
        follow_controller(store, live);
    tell(store, live, changes);
}

static void on_object(struct store *store, enum watch_event event, struct str text)
{
    struct envelope envelope;

    if (!envelope_open(text, &envelope))
        return;

    struct live *live = find(store, &envelope);
    store->watched_version = MAX(store->watched_version, envelope.version);
    /* A list is taken as it is: after a restore of etcd, versions start lower. */
    if (event != WATCH_LISTED && is_ahead_of(live, &envelope))
        return;
    if (event == WATCH_DELETED && live)
        drop(store, live);
    else if (event != WATCH_DELETED)
        take(store, live, &envelope);
}

static void start_list(struct store *store)
{
    struct live *live;

    store->synced = false;
    store->watched_version = 0;
    map_foreach(&store->applications, live)
        live->listed = false;
}

static void end_list(struct store *store)
{
    autofree struct live **lives = map_values(&store->applications);

    for (struct live **live = lives; *live; live++)
        if (!(*live)->listed)
            drop(store, *live);
    store->synced = true;
}

void store_on_event(enum watch_event event, struct str text, void *arg)
{
    if (event == WATCH_LIST_STARTED)
        start_list(arg);
    else if (event == WATCH_LIST_ENDED)
        end_list(arg);
    else if (watch_event_has_object(event))
        on_object(arg, event, text);
}

uint64_t store_take_reply(struct store *store, struct str text)
{
    struct envelope envelope;

    if (!envelope_open(text, &envelope))
        return 0;

    /* What the watch has passed, it has delivered, and perhaps deleted since. */
    struct live *live = find(store, &envelope);
    bool is_news = !envelope.version || envelope.version > store->watched_version;
    if (store->synced && is_news && !is_ahead_of(live, &envelope))
        take(store, live, &envelope);
    return envelope.version;
}

void store_forget(struct store *store, const char *key, struct str uid)
{
    struct live *live = store_get(store, key);

    if (live && str_equal(blob_str(live->uid), uid))
        drop(store, live);
}

void store_free(struct store *store)
{
    struct live *live;

    map_foreach(&store->applications, live) {
        leave_family(store, live);
        live_free(live);
    }
    map_free(&store->applications);
    map_free(&store->families);
}
