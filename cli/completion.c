/* completion.c: scripts for shells, made from the tables of commands and flags. */
#include <stdio.h>

#include "cli/command.h"
#include "cli/flag.h"

#define SHELLS "bash|zsh"

static bool is_offered(const struct flag *flag)
{
    return flag->name && !flag->has_no_effect;
}

static bool takes(const struct flag *flag, const char *value_name)
{
    return str_is(str_of(flag->value_name), value_name);
}

static bool takes_paths(const struct command *command)
{
    return command->arguments && strstr(command->arguments, "PATH");
}

static void print_choices(const char *choices)
{
    for (; *choices; choices++)
        putchar(*choices == '|' ? ' ' : *choices);
}

static void print_command_names(void)
{
    for (const struct command *const *command = commands; *command; command++)
        printf("%s%s", command == commands ? "" : " ", (*command)->name);
}

/* The words that may follow a command, other than flags and paths. */
static void print_argument_words(const struct command *command)
{
    if (command == &help_command)
        print_command_names();
    else if (command == &completion_command)
        print_choices(SHELLS);
}

/* ---- bash ---- */

static void print_bash_value(const struct flag *flag)
{
    printf("        --%s", flag->name);
    if (flag->letter)
        printf(" | -%c", flag->letter);
    fputs(") kind=(", stdout);
    if (takes(flag, "FILE") || takes(flag, "DIR")) {
        fputs(takes(flag, "DIR") ? "-d" : "-f", stdout);
    } else {
        fputs("-W '", stdout);
        print_choices(flag->choices ? flag->choices : "");
        putchar('\'');
    }
    puts(") flags= ;;");
}

static void print_bash_command(const struct command *command)
{
    printf("    %s)\n        flags='--help", command->name);
    for (struct flag_walk walk = { .groups = command->flags }; flag_walk_next(&walk);) {
        if (is_offered(walk.flag))
            printf(" --%s", walk.flag->name);
    }
    printf("'\n        kind=(%s-W '", takes_paths(command) ? "-f " : "");
    print_argument_words(command);
    puts("')\n        case $previous in");
    for (struct flag_walk walk = { .groups = command->flags }; flag_walk_next(&walk);) {
        if (is_offered(walk.flag) && flag_value_name(walk.flag))
            print_bash_value(walk.flag);
    }
    puts("        esac\n        ;;");
}

static void print_bash(void)
{
    puts("# shellcheck shell=bash\n"
         "_" PROGRAM "() {\n"
         "    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
         "    local command=${COMP_WORDS[1]} flags='' kind=(-W '')\n"
         "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    [[ $word == = ]] && word=\n"
         "    ((COMP_CWORD == 1)) && [[ $command != -* ]] && command=\n"
         "    [[ $command == -* ]] && command=run\n"
         "    case $command in");
    fputs("    '') kind=(-W '", stdout);
    print_command_names();
    puts("') ;;");
    for (const struct command *const *command = commands; *command; command++)
        print_bash_command(*command);
    puts("    esac\n"
         "    [[ $word == -* ]] && kind=(-W \"$flags\")\n"
         "    mapfile -t COMPREPLY < <(compgen \"${kind[@]}\" -- \"$word\")\n"
         "}\n"
         "complete -o filenames -F _" PROGRAM " " PROGRAM);
}

/* ---- zsh ---- */

static void print_zsh_quoted(const char *text)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
    }
}

static void print_zsh_flag(const struct flag *flag, const char *spelling, const char *joint)
{
    const char *value = flag_value_name(flag);

    printf(" \\\n        '%s%s%s[", flag->type->is_list ? "*" : "", spelling, value ? joint : "");
    print_zsh_quoted(flag->help);
    putchar(']');
    if (flag->choices) {
        fputs(":choice:(", stdout);
        print_choices(flag->choices);
        putchar(')');
    } else if (value) {
        printf(":%s:%s", value,
               takes(flag, "FILE")  ? "_files"
               : takes(flag, "DIR") ? "_files -/"
                                    : " ");
    }
    putchar('\'');
}

static void print_zsh_command(const struct command *command)
{
    printf("%s)\n    _arguments '--help[describe this command]'", command->name);
    for (struct flag_walk walk = { .groups = command->flags }; flag_walk_next(&walk);) {
        if (!is_offered(walk.flag))
            continue;

        autofree char *name = xformat("--%s", walk.flag->name);
        print_zsh_flag(walk.flag, name, "=");
        if (walk.flag->letter)
            print_zsh_flag(walk.flag, (char[]){ '-', walk.flag->letter, '\0' }, "+");
    }
    if (takes_paths(command)) {
        fputs(" \\\n        '*:path:_files'", stdout);
    } else if (command->arguments) {
        fputs(" \\\n        ':name:(", stdout);
        print_argument_words(command);
        fputs(")'", stdout);
    }
    puts("\n    ;;");
}

static void print_zsh(void)
{
    puts("#compdef " PROGRAM "\nlocal command=run\nlocal -a described=(");
    for (const struct command *const *command = commands; *command; command++) {
        printf("    '%s:", (*command)->name);
        print_zsh_quoted((*command)->summary);
        puts("'");
    }
    puts(")\n"
         "if [[ $words[2] != -* ]]; then\n"
         "    ((CURRENT == 2)) && { _describe command described; return }\n"
         "    command=$words[2]\n"
         "    shift words\n"
         "    ((CURRENT--))\n"
         "fi\n"
         "case $command in");
    for (const struct command *const *command = commands; *command; command++)
        print_zsh_command(*command);
    puts("esac");
}

static enum exit_code complete(struct settings *settings)
{
    struct str shell = str_of(settings->arguments[0]);
    struct err err;

    if (str_is(shell, "bash")) {
        print_bash();
    } else if (str_is(shell, "zsh")) {
        print_zsh();
    } else {
        err_write(&err, "name a shell: bash or zsh");
        return command_misused(&completion_command, &err);
    }
    return EXIT_OK;
}

static const struct example examples[] = {
    { "For this bash", "source <(" PROGRAM " completion bash)" },
    { "For every new zsh", PROGRAM " completion zsh > \"${fpath[1]}/_" PROGRAM "\"" },
    { 0 },
};

const struct command completion_command = {
    .name = "completion",
    .arguments = SHELLS,
    .summary = "Print a completion script for a shell",
    .flags = (const struct flag_group *const[]){ NULL },
    .examples = examples,
    .run = complete,
};
