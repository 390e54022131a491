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
	int *width; /* by column */
	size_t cells, columns;
	/* The rest may be set before the first row. */
	bool left; /* align every column so, and not only the first */
	bool plain; /* no bold heading or colour, even on a terminal */
	int widest; /* if not 0, a longer cell pushes its row along, and widens no column */
	int line; /* if not 0, a row's last cell is cut to fit a line of this width */
};

/* Both copy the text. The first starts a row. Until the next, set the cell's style. */
struct upmu_cell *upmu_table_row(struct upmu_table *table, const char *text);
struct upmu_cell *upmu_table_add(struct upmu_table *table, const char *text);
void upmu_table_print(FILE *out, const struct upmu_table *table);
void upmu_table_html(FILE *out, const struct upmu_table *table);
/*
 * Drops the rows and keeps the widths. A table too long to hold is made twice, a row at a time:
 * once to measure it, and once to print it.
 */
void upmu_table_clear(struct upmu_table *table);
void upmu_table_free(struct upmu_table *table);

#endif
