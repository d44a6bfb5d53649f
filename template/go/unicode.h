/* unicode.h: code points as Go's unicode package classes them. */
#pragma once
#include "support/utf8.h"

bool unicode_is_letter(int32_t c);
bool unicode_is_digit(int32_t c);
bool unicode_is_number(int32_t c);
bool unicode_is_upper(int32_t c);
bool unicode_is_lower(int32_t c);
bool unicode_is_title(int32_t c);
bool unicode_is_punct(int32_t c);
bool unicode_is_space(int32_t c);
bool unicode_is_print(int32_t c);

int32_t unicode_to_upper(int32_t c);
int32_t unicode_to_lower(int32_t c);
int32_t unicode_to_title(int32_t c);

struct str unicode_trim_space(struct str s);
