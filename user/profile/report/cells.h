/* SPDX-License-Identifier: MIT */
/* What every form of a report shares: the columns, and how a number is written. */
#ifndef UPMU_PROFILE_REPORT_CELLS_H
#define UPMU_PROFILE_REPORT_CELLS_H

#include <stdio.h>

#include "util/format.h"
#include "util/table.h"
#include "table.h"

#define AUTO_UNIT (-1)
#define UNCERTAIN_LEGEND \
	"~ marks a self time that is below the uncertainty of the profiler's own cost"

/* Says what the output has no place for. */
typedef int report_warn_fn(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct report_style {
	uint32_t sort; /* a column, or BY_NAME */
	int unit; /* enum upmu_unit or AUTO_UNIT */
	uint64_t top; /* rows in each table; 0 for all */
	uint64_t depth; /* 0 for the form's own limit */
	bool lines;
};

/* The data of each form's upmu_writer. None of those fails. */
struct report {
	const struct report_view *whole; /* all threads together */
	const struct report_view *before; /* what a diff starts from */
	struct report_table *tables;
	uint32_t count, columns;
	/* By column: "self cycles:u" for people, and "self_cycles:u" for programs. */
	const char *title[MAX_COLUMNS], *key[MAX_COLUMNS];
	struct report_style style;
	report_warn_fn *warn;
};

/* The profile has the counters, and keeps the names. */
void name_columns(struct report *report, struct profile *profile);
struct upmu_word format_for_people(double value, uint32_t column, int unit);
struct upmu_word format_for_programs(double value, uint32_t column);
/* A row's cell for people, with its mark. */
struct upmu_word format_cell(const struct report_row *row, uint32_t column, int unit);
uint32_t rows_shown(const struct report *report, uint32_t count);
/* "1.20 s in 30 calls of 9 functions; ...", for the caller to free. */
char *view_summary(const struct report_view *view, int unit);
/* Adds a number to the one line that a table holds at a time. */
void add_number(struct upmu_table *line, const char *text);
/* Ends the line with a name. Prints it, unless out is NULL: then it only widens the columns. */
void end_line(FILE *out, struct upmu_table *line, const char *name);
void put_notes(FILE *out, const struct profile *profile, const char *prefix);

#endif
