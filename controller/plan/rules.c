#include "controller/plan/rules.h"

#include "controller/plan/annotations.h"
#include "support/json.h"
#include "template/application/application.h"

enum { SYNC, CREATE_ONLY, CREATE_UPDATE, CREATE_DELETE };

static const struct policy policies[] = {
    [SYNC] = { "sync", .updates = true, .deletes = true },
    [CREATE_ONLY] = { "create-only", .updates = false, .deletes = false },
    [CREATE_UPDATE] = { "create-update", .updates = true, .deletes = false },
    [CREATE_DELETE] = { "create-delete", .updates = false, .deletes = true },
};

int policy_find(const char *name, const struct policy **out, struct err *err)
{
    if (!name || !*name)
        name = policies[SYNC].name;
    for (size_t i = 0; i < COUNT(policies); i++) {
        if (strcmp(name, policies[i].name) == 0) {
            *out = &policies[i];
            return 0;
        }
    }
    return err_set(err, "\"%s\" is none of sync, create-only, create-update and create-delete",
                   name);
}

int rules_check_options(const struct controller_options *options, struct err *err)
{
    const struct policy *policy = NULL;
    struct deletion_limit limit;

    if (policy_find(options->policy, &policy, err) < 0)
        return err_wrap(err, "--policy");
    if (deletion_limit_parse(options->max_deletions, &limit, err) < 0)
        return err_wrap(err, "--max-deletions");
    return 0;
}

json_t *rules_fields(void)
{
    return json_pack("{s:{sbsbsbsb}s:{sbsbsbsb}}", "metadata", "annotations", true, "name", true,
                     "namespace", true, "uid", true, "spec", "ignoreApplicationDifferences", true,
                     "preservedFields", true, "strategy", true, "syncPolicy", true);
}

static struct blob *owner_references(const json_t *metadata)
{
    json_auto_t *owners =
        json_pack("[{sssbsbssssss}]", "apiVersion", ARGO_API_VERSION, "blockOwnerDeletion", true,
                  "controller", true, "kind", "ApplicationSet", "name",
                  json_text_at(metadata, "name"), "uid", json_text_at(metadata, "uid"));
    autobuf text = { 0 };

    json_write(&text, owners);
    return blob_of(buf_str(&text));
}

static int read_policy(struct rules *rules, const json_t *spec, struct err *err)
{
    const char *own = json_text_at(spec, "syncPolicy", "applicationsSync");
    bool overrides = *own && rules->options->enable_policy_override;

    if (policy_find(overrides ? own : rules->options->policy, &rules->policy, err) < 0)
        return err_wrap(err, overrides ? "spec.syncPolicy.applicationsSync" : "--policy");
    return 0;
}

/* A guard with a mistyped value must not be taken for no guard. */
static int read_guards(struct rules *rules, const json_t *annotations, struct err *err)
{
    struct str suspend = json_str(json_at(annotations, SUSPEND_ANNOTATION));
    const char *limit = json_text_at(annotations, MAX_DELETIONS_ANNOTATION);

    rules->approval =
        str_dup(str_trim(json_str(json_at(annotations, APPROVE_DELETIONS_ANNOTATION))));
    rules->recent_deletions = xstrdup(json_text_at(annotations, RECENT_DELETIONS_ANNOTATION));
    rules->suspended = str_equal_fold(suspend, STR("true"));
    if (suspend.len && !rules->suspended && !str_equal_fold(suspend, STR("false")))
        return err_set(err, "annotation " SUSPEND_ANNOTATION ": \"%.*s\" is neither true nor false",
                       STR_ARG(suspend));
    if (deletion_limit_parse(*limit ? limit : rules->options->max_deletions, &rules->max_deletions,
                             err) < 0)
        return err_wrap(err, *limit ? "annotation " MAX_DELETIONS_ANNOTATION : "--max-deletions");
    return 0;
}

int rules_read(struct rules *rules, const json_t *set, const struct controller_options *options,
               struct err *err)
{
    const json_t *metadata = json_at(set, "metadata");
    const json_t *spec = json_at(set, "spec");

    *rules = (struct rules){
        .key =
            xformat("%s/%s", json_text_at(metadata, "namespace"), json_text_at(metadata, "name")),
        .owners = owner_references(metadata),
        .options = options,
        .policy = &policies[CREATE_ONLY],
        .preserved_fields = json_share(json_at(spec, "preservedFields")),
        .ignored = json_share(json_at(spec, "ignoreApplicationDifferences")),
        .jq_account = xcalloc(1, sizeof(struct jq_account)),
    };
    rules->name = key_name(rules->key);
    strategy_read(&rules->strategy, json_at(spec, "strategy"), options->enable_progressive_syncs);

    json_auto_t *compared =
        json_pack("[sO?O?]", rules->owners->text, rules->preserved_fields, rules->ignored);
    rules->digest = digest_of_json(compared);
    if (read_policy(rules, spec, err) < 0)
        return -1;
    return read_guards(rules, json_at(metadata, "annotations"), err);
}

int rules_read_on_error(const json_t *set, bool *continues, struct err *err)
{
    const char *on_error = json_text_at(set, "metadata", "annotations", ON_ERROR_ANNOTATION);

    if (*on_error && strcmp(on_error, "continue") != 0)
        return err_set(err, "annotation " ON_ERROR_ANNOTATION ": the only value is \"continue\"");
    *continues = *on_error;
    return 0;
}

void rules_free(struct rules *rules)
{
    free(rules->key);
    blob_drop(rules->owners);
    json_decref(rules->preserved_fields);
    json_decref(rules->ignored);
    free(rules->jq_account);
    strategy_free(&rules->strategy);
    free(rules->approval);
    free(rules->recent_deletions);
    *rules = (struct rules){ 0 };
}
