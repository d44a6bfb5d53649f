#include "kube/label.h"

#include <ctype.h>

#define MAX_NAME_LENGTH 63
#define MAX_PREFIX_LENGTH 253
#define NAME_RULE "at most 63 letters, digits, '-', '_' or '.', with a letter or digit at each end"

static bool is_alphanumeric(char c)
{
    return isalnum((unsigned char)c);
}

static bool is_name(struct str name)
{
    if (name.len == 0 || name.len > MAX_NAME_LENGTH)
        return false;
    for (size_t i = 0; i < name.len; i++) {
        char c = name.ptr[i];
        if (!is_alphanumeric(c) && c != '-' && c != '_' && c != '.')
            return false;
    }
    return is_alphanumeric(name.ptr[0]) && is_alphanumeric(name.ptr[name.len - 1]);
}

static bool is_dns_label(struct str label)
{
    for (size_t i = 0; i < label.len; i++) {
        unsigned char c = (unsigned char)label.ptr[i];
        if (!islower(c) && !isdigit(c) && c != '-')
            return false;
    }
    return label.len > 0 && label.ptr[0] != '-' && label.ptr[label.len - 1] != '-';
}

static bool is_prefix(struct str prefix)
{
    struct str label;

    if (prefix.len > MAX_PREFIX_LENGTH)
        return false;
    while (str_split(&prefix, '.', &label)) {
        if (!is_dns_label(label))
            return false;
    }
    return true;
}

int label_check_key(struct str key, struct err *err)
{
    ptrdiff_t slash = str_find(key, STR("/"));

    if (slash >= 0 && !is_prefix(str_slice(key, 0, (size_t)slash)))
        return err_set(err, "\"%.*s\" is not a label key: a lower-case DNS name must precede '/'",
                       STR_ARG(key));
    if (!is_name(str_slice(key, (size_t)(slash + 1), key.len)))
        return err_set(err, "\"%.*s\" is not a label key (" NAME_RULE ")", STR_ARG(key));
    return 0;
}

int label_check_value(struct str value, struct err *err)
{
    if (value.len > 0 && !is_name(value))
        return err_set(err, "\"%.*s\" is not a label value (" NAME_RULE ")", STR_ARG(value));
    return 0;
}
