/* fuzz.h: what each fuzz target defines. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Returns 0; a broken property aborts. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
