/* SPDX-License-Identifier: MIT */
/* Results as text, on standard output, and as new JSON objects. */
#ifndef UPMU_ASM_REPORT_H
#define UPMU_ASM_REPORT_H

#include <jansson.h>

#include "util/table.h"
#include "table.h"

void asm_result_print(const struct asm_request *request, const struct asm_result *result);
json_t *asm_result_json(const struct asm_request *request, const struct asm_result *result);

/* @rows starts zeroed, and keeps the widths. Returns whether it marked a figure. */
bool asm_row_print(struct upmu_table *rows, const struct asm_row *row);
void asm_table_print_legend(const struct asm_table *table, bool marked);
json_t *asm_row_json(const struct asm_row *row);
json_t *asm_table_json(const struct asm_table *table, json_t *rows);

#endif
