/* documents.h: the Kubernetes objects that a command's PATHs hold, each with its file and line. */
#pragma once
#include "support/arena.h"
#include "support/digest.h"
#include "support/yaml.h"

#define SET_KIND "ApplicationSet"

/* Both strings live as long as the documents. */
struct file_name {
    const char *shown; /* for messages */
    const char
        *relative; /* to the folder that was named, to find the file on a diff's other side */
};

struct document_file {
    const char *name; /* as in struct file_name */
    const char *relative_name;
    json_t *content;            /* as yaml_read_all() gave it */
    struct yaml_places *places; /* NULL for JSON that is not also YAML */
};

struct document {
    json_t *object; /* always has a namespace; look up its nodes in `file->places` */
    const struct document_file *file;
    size_t line; /* 0 if unknown */
};

struct document_list {
    struct document *items;
    size_t count;
    size_t capacity;
};

enum problem_kind {
    PROBLEM_DUPLICATE_KEY,
    PROBLEM_WRONG_KIND,
    PROBLEM_UNRENDERED, /* a set in a Helm template or a kustomize patch, which is skipped */
    PROBLEM_SKIPPED,    /* a file in a folder cannot be read, but shows no sign of mattering */
    PROBLEM_UNREADABLE, /* the only error: the file may hold a set, or a Secret that one reads */
};

/* What is wrong with a file, rather than with a set. */
struct file_problem {
    enum problem_kind kind;
    struct file_name name;
    const char *text;
    const struct yaml_places *places; /* may be NULL */
    struct yaml_place place;          /* 0 if unknown */
    struct digest content; /* for PROBLEM_UNRENDERED: of the file, and of its chart's values.yaml */
};

/* Zero is empty. Objects are in the order in which they were added. */
struct documents {
    struct document_list sets;
    struct document_list others;
    struct {
        struct document_file **items;
        size_t count;
        size_t capacity;
    } files;
    struct {
        struct file_problem *items;
        size_t count;
        size_t capacity;
    } problems;
    struct arena arena;
};

void documents_free(struct documents *documents);

/* Adds the objects of a YAML or JSON file. One with no namespace gets `namespace`. Fails, and adds
 * nothing, if the text does not parse. */
int documents_add_file(struct documents *documents, struct file_name name, struct str text,
                       const char *namespace, struct err *err);
/* Copies the problem's text. */
void documents_add_problem(struct documents *documents, struct file_problem problem);

/* The first PROBLEM_UNREADABLE, or NULL. */
const struct file_problem *documents_unreadable(const struct documents *documents);
/* Prints one problem, or all, on standard error. */
void problem_report(const struct file_problem *problem);
void documents_report_problems(const struct documents *documents);

/* Fails if there is no set: a `helm template` that failed must not pass as having no faults. */
int documents_require_set(const struct documents *documents, struct err *err);
