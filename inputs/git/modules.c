/* What a .gitmodules file says, as read by git itself. */
#include "inputs/git/job.h"
#include "inputs/git/kinds.h"

/* A setting is "submodule.NAME.KEY\nVALUE", and NAME may hold dots. */
static void add_setting(json_t *by_name, struct str setting)
{
    struct str key;

    if (!str_split(&setting, '\n', &key) || !str_has_prefix(key, STR("submodule.")))
        return;

    autofree char *name = str_dup(key);
    char *dot = strrchr(name, '.');
    *dot = '\0';
    json_object_set_new(json_ensure_object(by_name, name), dot + 1, json_from_str(setting));
}

static void on_parsed(struct git_job *job, const struct process_result *result)
{
    json_auto_t *by_name = json_object();
    struct str setting;
    const char *name;
    json_t *module;

    if (result->status != 0) {
        git_job_recover(job, result);
        return;
    }
    for (struct str rest = result->output; str_split(&rest, '\0', &setting);)
        add_setting(by_name, setting);

    json_t *by_path = json_object();
    json_object_foreach(by_name, name, module)
        json_object_set_nocheck(by_path, json_text_at(module, "path"), module);
    git_job_deliver(job, by_path);
}

static void start(struct git_job *job)
{
    git_job_run(job, &(struct git_command){
                         .argv = ARGS("git", "config", "--no-includes", "--file=-", "-z", "--list"),
                         .input = json_str(json_at(job->request, "text")),
                         .next = on_parsed,
                     });
}

static void fetch(struct input *input)
{
    static const struct git_task task = { .start = start };

    git_job_submit(input, &task);
}

const struct input_kind git_modules_input = {
    .name = "git submodules", .life = INPUT_CONSTANT, .fetch = fetch, .release = git_job_release
};
