#include "controller/rollout/revisions.h"

#include <ctype.h>

/* An Application at a revision, which is a JSON string. */
struct sighting {
    const struct cached_app *live;
    struct str revision;
};

struct source {
    struct str key;
    struct sighting first;             /* of the Applications that have passed */
    struct sighting other;             /* one of them at another revision than `first` */
    const struct cached_app *unproved; /* one that follows it, and has not passed */
    struct str remembered;
    struct str marked;
    bool is_marked;
    enum refreshable refreshable; /* the worst among them */
};

/* A walk over an Application's sources. */
struct source_walk {
    struct buf scratch; /* for the spec */
    struct json_scan sources;
    struct str only_source;
    struct json_scan compared_list;
    struct json_scan synced_list;
    struct buf key;
    struct str compared; /* the revision that Argo CD compared; empty if there is none */
    struct str synced;   /* that of the last sync, if it was a whole one that succeeded */
};

static struct source_walk walk_start(const struct cached_app *live)
{
    const struct operation_report *operation = &live->report->operation;
    struct buf scratch = { 0 };
    struct str spec = compressed_str(live->spec, &scratch);
    struct str sources = json_scan_at(spec, "sources");
    bool is_synced = operation->phase == OPERATION_SUCCEEDED && !operation->is_partial;

    return (struct source_walk){
        .scratch = scratch,
        .sources = json_scan_start(sources),
        .only_source = sources.len > 2 ? STR("") : json_scan_at(spec, "source"),
        .compared_list = json_scan_start(interned_str(live->report->revisions)),
        .synced_list = json_scan_start(interned_str(is_synced ? operation->revisions : NULL)),
    };
}

static void walk_free(struct source_walk *walk)
{
    buf_free(&walk->scratch);
    buf_free(&walk->key);
}

static void write_source_key(struct buf *key, struct str source)
{
    struct str url = { 0 };
    struct str chart = { 0 };
    struct str target = { 0 };

    json_scan_pick(source, { "repoURL", &url }, { "chart", &chart }, { "targetRevision", &target });
    url = str_trim_end(json_scan_unquote(url), '/');
    if (str_has_suffix(url, STR(".git")))
        url.len -= STR(".git").len;
    target = json_scan_unquote(target);
    if (str_has_prefix(target, STR("refs/heads/")))
        target = str_slice(target, STR("refs/heads/").len, target.len);
    for (size_t i = 0; i < url.len; i++)
        buf_add_char(key, (char)tolower((unsigned char)url.ptr[i]));
    buf_add_char(key, ' ');
    buf_add(key, target.len ? target : STR("HEAD"));
    buf_add(key, chart);
}

static struct str next_revision(struct json_scan *list)
{
    struct str revision = { 0 };

    return json_scan_item(list, &revision) && revision.len > 2 ? revision : STR("");
}

static bool walk_next(struct source_walk *walk)
{
    struct str source = walk->only_source;

    walk->only_source = STR("");
    if (source.len == 0 && !json_scan_item(&walk->sources, &source))
        return false;
    walk->compared = next_revision(&walk->compared_list);
    walk->synced = next_revision(&walk->synced_list);
    buf_truncate(&walk->key, 0);
    write_source_key(&walk->key, source);
    return true;
}

#define autowalk CLEANUP(walk_free) struct source_walk

static struct source *ensure_source(struct step_revisions *revisions, struct str key)
{
    struct source *source = map_get(&revisions->sources, key);

    if (!source) {
        source = arena_alloc(&revisions->arena, sizeof(*source));
        *source = (struct source){ .key = arena_copy(&revisions->arena, key) };
        map_put(&revisions->sources, source->key, source);
    }
    return source;
}

void step_revisions_free(struct step_revisions *revisions)
{
    map_free(&revisions->sources);
    arena_free(&revisions->arena);
}

void step_revisions_add(struct step_revisions *revisions, const struct cached_app *live,
                        enum refreshable refreshable)
{
    autowalk walk = walk_start(live);

    while (walk_next(&walk)) {
        struct source *source = ensure_source(revisions, buf_str(&walk.key));
        struct sighting sighting = { live, walk.compared };

        if (walk.compared.len == 0)
            continue;
        source->refreshable = MAX(source->refreshable, refreshable);
        if (!source->first.live)
            source->first = sighting;
        else if (!str_equal(source->first.revision, walk.compared))
            source->other = sighting;
        if (!str_equal(source->remembered, walk.compared) &&
            !str_equal(source->remembered, walk.synced))
            source->remembered = STR("");
    }
}

void step_revisions_add_unproved(struct step_revisions *revisions, const struct cached_app *live)
{
    autowalk walk = walk_start(live);

    while (walk_next(&walk))
        ensure_source(revisions, buf_str(&walk.key))->unproved = live;
}

/* A repository's URL may hold a password, so only a digest of it is stored. */
static struct digest_hex stored_key(struct str key)
{
    return digest_hex(digest_of(key));
}

void step_revisions_recall(struct step_revisions *revisions, const json_t *remembered)
{
    struct source *source;

    map_foreach(&revisions->sources, source) {
        const json_t *revision = json_object_get(remembered, stored_key(source->key).text);
        autobuf text = { 0 };

        if (json_is_string(revision))
            json_write(&text, revision);
        source->remembered = arena_copy(&revisions->arena, buf_str(&text));
    }
}

/* Empty if there is none. */
static struct str proved_revision(const struct source *source)
{
    return source->other.live ? source->remembered : source->first.revision;
}

void step_revisions_remember(struct step_revisions *revisions, const struct cached_app *live)
{
    autowalk walk = walk_start(live);

    while (revisions->sources.count && walk_next(&walk)) {
        struct source *source = map_get(&revisions->sources, buf_str(&walk.key));

        if (source)
            source->remembered = proved_revision(source);
    }
}

json_t *step_revisions_save(const struct step_revisions *revisions, size_t most)
{
    json_auto_t *saved = json_object();
    const struct source *source;
    struct err err;

    map_foreach(&revisions->sources, source) {
        json_t *revision = NULL;

        if (source->remembered.len && json_object_size(saved) < most &&
            json_parse(source->remembered, &revision, &err) == 0)
            json_object_set_new(saved, stored_key(source->key).text, revision);
    }
    return json_object_size(saved) ? STEAL(saved) : NULL;
}

static char *describe_difference(const struct source *source, struct str compared)
{
    if (!source->first.live)
        return xformat(
            "only \"%s\" of an earlier step follows the same source, and it has not passed",
            source->unproved->name);
    const struct sighting *other =
        str_equal(source->first.revision, compared) ? &source->other : &source->first;

    return xformat(
        "\"%s\" of an earlier step follows the same source, and is at revision %.*s, not "
        "%.*s",
        other->live->name, STR_ARG(json_scan_unquote(other->revision)),
        STR_ARG(json_scan_unquote(compared)));
}

void step_revisions_choose(const struct step_revisions *revisions, const struct cached_app *live,
                           struct revision_choice *out)
{
    autowalk walk = walk_start(live);

    *out = (struct revision_choice){ .proof = PROOF_SAME };
    while (revisions->sources.count && walk_next(&walk)) {
        const struct source *source = map_get(&revisions->sources, buf_str(&walk.key));
        bool is_shared = source && (source->first.live || source->unproved);
        struct str revision = is_shared ? proved_revision(source) : walk.compared;

        buf_add_char(&out->revisions, out->revisions.len ? ',' : '[');
        buf_add(&out->revisions, revision.len ? revision : STR("\"\""));
        if (!is_shared)
            continue;
        out->is_refreshing |= source->refreshable == IS_REFRESHING;
        if (revision.len && str_equal(revision, walk.compared))
            continue;
        /* What an Application that cannot be refreshed is at may be long out of date. */
        bool is_proved = revision.len && source->refreshable != CANNOT_REFRESH;
        out->proof = MAX(out->proof, is_proved ? PROOF_OTHER : PROOF_NONE);
        if (!out->difference)
            out->difference = describe_difference(source, walk.compared);
    }
    buf_add_char(&out->revisions, ']');
    if (out->proof == PROOF_SAME) {
        buf_truncate(&out->revisions, 0);
        buf_add(&out->revisions, interned_str(live->report->revisions));
    }
}

bool step_revisions_propose(const struct step_revisions *revisions, const struct cached_app *live,
                            json_t *chosen)
{
    autowalk walk = walk_start(live);
    struct err err;

    while (walk_next(&walk)) {
        const struct source *source = map_get(&revisions->sources, buf_str(&walk.key));
        bool is_shared = source && (source->first.live || source->unproved);
        struct digest_hex key = stored_key(buf_str(&walk.key));
        json_t *revision = NULL;

        if (json_object_get(chosen, key.text))
            continue;
        if (json_parse(is_shared ? proved_revision(source) : walk.compared, &revision, &err) < 0)
            return false;
        json_object_set_new(chosen, key.text, revision);
    }
    /* So that the token changes with the revision of a hydrated Application too. */
    if (walk.key.len == 0 && json_scan_item(&walk.compared_list, &walk.compared))
        json_object_set_new(chosen, stored_key(str_of(live->key)).text,
                            json_from_str(json_scan_unquote(walk.compared)));
    return true;
}

bool chosen_revisions_write(const json_t *chosen, const struct cached_app *live, struct buf *out)
{
    autowalk walk = walk_start(live);

    while (walk_next(&walk)) {
        const json_t *revision = json_object_get(chosen, stored_key(buf_str(&walk.key)).text);

        if (!json_is_string(revision))
            return false;
        buf_add_char(out, out->len ? ',' : '[');
        json_write(out, revision);
    }
    if (out->len) {
        buf_add_char(out, ']');
        return true;
    }
    /* A hydrated Application has no source in its spec, and its sync names no revision. So it is
     * covered only while it is at the chosen one. */
    buf_add(out, interned_str(live->report->revisions));
    return str_equal(json_scan_unquote(next_revision(&walk.compared_list)),
                     json_str(json_object_get(chosen, stored_key(str_of(live->key)).text)));
}

void revision_choice_free(struct revision_choice *choice)
{
    buf_free(&choice->revisions);
    free(choice->difference);
}

void step_revisions_mark(struct step_revisions *revisions, const struct cached_app *live)
{
    autowalk walk = walk_start(live);

    while (walk_next(&walk)) {
        struct source *source = ensure_source(revisions, buf_str(&walk.key));

        source->is_marked = true;
        source->marked = walk.compared;
    }
}

bool step_revisions_is_marked(const struct step_revisions *revisions, const struct cached_app *live,
                              bool only_if_other)
{
    autowalk walk = walk_start(live);

    while (revisions->sources.count && walk_next(&walk)) {
        const struct source *source = map_get(&revisions->sources, buf_str(&walk.key));

        if (source && source->is_marked &&
            !(only_if_other && str_equal(source->marked, walk.compared)))
            return true;
    }
    return false;
}
