/* The first line is a pattern and the rest its subject. Matches lie in the subject, in order, and
 * PCRE2 refuses a translated pattern only for its size. */
#include "support/regex.h"
#include "support/scan.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str subject = { size ? (const char *)data : "", size };
    struct str pattern = scan_until(&subject, "\n");
    struct regex *regex;
    struct err err;

    if (regex_compile(pattern, &regex, &err) < 0) {
        if (regex_is_valid(pattern) && !strstr(err.text, "too ") && !strstr(err.text, "nested") &&
            !strstr(err.text, "at most"))
            abort();
        return 0;
    }

    struct regex_search *search = regex_search_start(regex, subject);
    for (const char *end = subject.ptr; regex_search_next(search, &err) > 0;) {
        struct str match = regex_search_group(search, 0);

        if (match.ptr < end || match.len > (size_t)(subject.ptr + subject.len - match.ptr) ||
            regex_search_group(search, 1).len > match.len)
            abort();
        end = match.ptr + match.len;
    }
    regex_search_free(search);
    regex_free(regex);
    return 0;
}
