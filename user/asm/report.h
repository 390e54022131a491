/* SPDX-License-Identifier: MIT */
/* Results as text and as JSON. */
#ifndef UPMU_ASM_REPORT_H
#define UPMU_ASM_REPORT_H

#include <jansson.h>

#include "measure.h"

/* "estimate", or the name of the source that counted. */
const char *asm_source_name(enum upmu_source source);
/* Prints the line that says where the cycles come from. */
void asm_print_source(const struct asm_request *request, enum upmu_source source);
/* A new object with the keys that every result has; NULL if memory ran out. */
json_t *asm_json_start(const struct asm_request *request, enum upmu_source source);
/* Rounded to a millionth; null for NaN. */
json_t *asm_json_number(double value);

/* Returns the exit status. */
int asm_report(const struct asm_request *request, const struct asm_result *result, bool json);

#endif
