/* SPDX-License-Identifier: MIT */
/* A table of text, whose first row is its heading. */
#ifndef UPMU_UTIL_TABLE_H
#define UPMU_UTIL_TABLE_H

#include <stdbool.h>
#include <stdio.h>

struct upmu_cell {
	char *text;
	size_t column;
	bool left; /* aligned so; numbers are not */
	const char *colour; /* an SGR parameter for terminals, or NULL */
};

struct upmu_table {
	struct upmu_cell *cell;
	size_t cells, columns;
};

/* Both copy the text. The first starts a row. The cell may be changed until the next is added. */
struct upmu_cell *upmu_table_row(struct upmu_table *table, const char *text);
struct upmu_cell *upmu_table_add(struct upmu_table *table, const char *text);
void upmu_table_print(FILE *out, const struct upmu_table *table);
void upmu_table_html(FILE *out, const struct upmu_table *table);
void upmu_table_free(struct upmu_table *table);

#endif
