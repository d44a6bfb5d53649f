#include "controller/cache/apps.h"

struct cached_app *app_cache_get(const struct app_cache *cache, const char *key)
{
    return map_get(&cache->applications, str_of(key));
}

const struct map *app_cache_owned_by(const struct app_cache *cache, const char *set)
{
    static const struct map none;
    const struct owned_apps *owner = map_get(&cache->owners, str_of(set));

    return owner ? &owner->members : &none;
}

struct cached_app **app_cache_owned_sorted(const struct app_cache *cache, const char *set)
{
    const struct map *members = app_cache_owned_by(cache, set);
    struct cached_app **apps = map_values(members);

    cached_apps_sort(apps, members->count);
    return apps;
}

/* Sorts only those that may still be among the first, as sorting 200,000 holds the loop for 0.2 s.
 */
struct cached_app **app_cache_owned_first(const struct app_cache *cache, const char *set,
                                          size_t most)
{
    const struct map *members = app_cache_owned_by(cache, set);
    struct cached_app **apps = xcalloc(MIN(members->count, 2 * most) + 1, sizeof(void *));
    const char *last = NULL;
    struct cached_app *live;
    size_t count = 0;

    map_foreach(members, live) {
        if (!last || strcmp(live->name, last) < 0)
            apps[count++] = live;
        if (count == 2 * most) {
            cached_apps_sort(apps, count);
            count = most;
            last = apps[most - 1]->name;
        }
    }
    cached_apps_sort(apps, count);
    apps[MIN(count, most)] = NULL;
    return apps;
}

static void tell(const struct app_cache *cache, struct cached_app *live, unsigned changes)
{
    if (cache->on_change && changes)
        cache->on_change(live, changes, cache->arg);
}

static void leave_owner(struct app_cache *cache, struct cached_app *live)
{
    struct owned_apps *owner = STEAL(live->owner);

    if (!owner)
        return;
    map_remove(&owner->members, str_of(live->key));
    if (owner->members.count == 0) {
        map_remove(&cache->owners, str_of(owner->key));
        map_free(&owner->members);
        free(owner);
    }
}

static void join_owner(struct app_cache *cache, struct cached_app *live, struct str key)
{
    struct owned_apps *owner = map_get(&cache->owners, key);

    if (!owner) {
        owner = xcalloc(1, sizeof(*owner) + key.len + 1);
        memcpy(owner->key, key.ptr, key.len);
        map_put(&cache->owners, str_of(owner->key), owner);
    }
    map_put(&owner->members, str_of(live->key), live);
    live->owner = owner;
}

static void follow_controller(struct app_cache *cache, struct cached_app *live)
{
    struct str set_name = owner_set_name(cached_app_controller(live));
    autofree char *key = key_beside(live->key, set_name);

    if (cached_app_belongs_to(live, key))
        return;
    if (live->owner)
        tell(cache, live, APP_OWNED_FIELDS | APP_OWNER | APP_LEFT);
    leave_owner(cache, live);
    if (set_name.len)
        join_owner(cache, live, str_of(key));
}

static void drop(struct app_cache *cache, struct cached_app *live)
{
    map_remove(&cache->applications, str_of(live->key));
    tell(cache, live, APP_OWNED_FIELDS | APP_OWNER | APP_LEFT);
    leave_owner(cache, live);
    cached_app_free(live);
}

static struct cached_app *find(const struct app_cache *cache, const struct object_fields *object)
{
    autobuf key = { 0 };

    object_key(&key, object);
    return map_get(&cache->applications, buf_str(&key));
}

static bool is_ahead_of(const struct cached_app *live, const struct object_fields *object)
{
    return live && object->version && live->version > object->version;
}

/* Any other Application of the set that a new one names as its controller; or NULL. */
static const struct cached_app *find_sibling(const struct app_cache *cache,
                                             const struct cached_app *live, struct str owners)
{
    autofree char *set = key_beside(live->key, owner_set_name(controller_among(owners)));
    size_t cursor = 0;

    return map_next(app_cache_owned_by(cache, set), &cursor);
}

static void take(struct app_cache *cache, struct cached_app *live,
                 const struct object_fields *object)
{
    const struct cached_app *sibling = NULL;
    unsigned changes = 0;

    /* A restore of etcd can undo a deletion. */
    if (live && (!str_equal(interned_str(live->uid), object->uid) ||
                 (live->shows_deletion && !str_has_prefix(object->deleted, STR("\"")))))
        drop(cache, STEAL(live));
    if (!live) {
        live = cached_app_create(object, cache->with_reports);
        map_put(&cache->applications, str_of(live->key), live);
        sibling = find_sibling(cache, live, object->owners);
        changes = APP_OWNER;
    }
    changes |= cached_app_update(live, object, sibling ? sibling : live);
    live->listed = true;
    if (changes & APP_OWNER)
        follow_controller(cache, live);
    tell(cache, live, changes);
}

static void on_object(struct app_cache *cache, enum watch_event event, struct str text)
{
    struct object_fields object;

    if (!object_scan(text, &object))
        return;

    struct cached_app *live = find(cache, &object);
    cache->watched_version = MAX(cache->watched_version, object.version);
    /* A list is taken as it is: after a restore of etcd, versions start lower. */
    if (event != WATCH_LISTED && is_ahead_of(live, &object))
        return;
    /* Unlike an event, a list is no older than our own DELETE. */
    if (event == WATCH_LISTED && live)
        live->shows_deletion = live->terminating;
    if (event == WATCH_DELETED && live)
        drop(cache, live);
    else if (event != WATCH_DELETED)
        take(cache, live, &object);
}

static void start_list(struct app_cache *cache)
{
    struct cached_app *live;

    cache->synced = false;
    cache->watched_version = 0;
    map_foreach(&cache->applications, live)
        live->listed = false;
}

static void end_list(struct app_cache *cache)
{
    autofree struct cached_app **apps = map_values(&cache->applications);

    for (struct cached_app **live = apps; *live; live++)
        if (!(*live)->listed)
            drop(cache, *live);
    cache->synced = true;
}

void app_cache_on_event(enum watch_event event, struct str text, void *arg)
{
    if (event == WATCH_LIST_STARTED)
        start_list(arg);
    else if (event == WATCH_LIST_ENDED)
        end_list(arg);
    else if (watch_event_has_object(event))
        on_object(arg, event, text);
}

uint64_t app_cache_take_reply(struct app_cache *cache, struct str text)
{
    struct object_fields object;

    if (!object_scan(text, &object))
        return 0;

    /* What the watch has passed, it has delivered, and perhaps deleted since. */
    struct cached_app *live = find(cache, &object);
    bool is_news = !object.version || object.version > cache->watched_version;
    if (!cache->synced || !is_news || is_ahead_of(live, &object) ||
        (cache->watch && watch_has_passed(cache->watch, object.version)))
        return object.version;
    if (cache->watch)
        watch_note_reply(cache->watch, text);
    take(cache, live, &object);
    return object.version;
}

void app_cache_forget(struct app_cache *cache, const char *key, struct str uid)
{
    struct cached_app *live = app_cache_get(cache, key);

    if (!live || !str_equal(interned_str(live->uid), uid))
        return;
    if (cache->watch)
        watch_note_deletion(cache->watch, uid);
    drop(cache, live);
}

void app_cache_note_deletion(struct app_cache *cache, const char *key, struct str uid)
{
    struct cached_app *live = app_cache_get(cache, key);

    if (!live || live->terminating || !str_equal(interned_str(live->uid), uid))
        return;
    if (cache->watch)
        watch_note_deletion(cache->watch, uid);
    live->terminating = true;
    live->owned_changes++;
    tell(cache, live, APP_OWNED_FIELDS);
}

void app_cache_free(struct app_cache *cache)
{
    struct cached_app *live;

    map_foreach(&cache->applications, live) {
        leave_owner(cache, live);
        cached_app_free(live);
    }
    map_free(&cache->applications);
    map_free(&cache->owners);
}
