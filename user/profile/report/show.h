/* SPDX-License-Identifier: MIT */
/* The forms of a report. Each writer is a upmu_writer whose data is a struct report. */
#ifndef UPMU_PROFILE_REPORT_SHOW_H
#define UPMU_PROFILE_REPORT_SHOW_H

#include <jansson.h>
#include <stdio.h>

#include "table.h"

#define AUTO_UNIT (-1)
#define CELL_SIZE 64
#define REPORT_VERSION 1 /* of the JSON */

struct style {
	struct sorting sorting;
	int unit; /* enum upmu_unit or AUTO_UNIT */
	uint32_t top; /* rows in each table; 0 for all */
	uint32_t depth; /* 0 for the form's own limit */
	bool lines;
};

struct report {
	const struct view *whole; /* all threads together */
	const struct view *before; /* what a diff starts from */
	const struct table *tables;
	uint32_t count;
	struct style style;
};

/* The numbers of a row. Each counter's self and total follow. */
enum column {
	COLUMN_PERCENT,
	COLUMN_SELF,
	COLUMN_TOTAL,
	COLUMN_CALLS,
	COLUMN_MIN,
	COLUMN_MAX,
	COLUMN_AVG,
	COLUMN_COUNTERS,
};

#define MAX_COLUMNS (COLUMN_COUNTERS + 2 * PROF_MAX_EVENTS)

/* cells.c */
uint32_t column_count(const struct profile *profile);
/* NAN for a count that cannot be trusted. */
double column_value(const struct row *row, uint32_t column);
/* For the caller to free: "self_ns" and "self_cycles:u" for programs, else "self cycles:u". */
char *column_name(const struct profile *profile, uint32_t column, bool for_programs);
/* Each returns cell. */
char *format_for_people(char cell[CELL_SIZE], double value, uint32_t column, int unit);
char *format_for_programs(char cell[CELL_SIZE], double value, uint32_t column);
json_t *json_number(double value);
uint32_t rows_shown(const struct report *report, uint32_t count);
/* "1.20 s in 30 calls of 9 functions; ...", for the caller to free. */
char *summary(const struct view *view, int unit);
/* Writes a line of cells, each to the right of its width; with no out, only widens them. */
void put_cells(FILE *out, char *const *cells, int *widths, uint32_t count);
void put_notes(FILE *out, const struct profile *profile, const char *prefix);
extern const char uncertain_legend[];

int show_text(FILE *out, const void *report);
int show_csv(FILE *out, const void *report);
int show_json(FILE *out, const void *report);
int show_folded(FILE *out, const void *report);
int show_callgrind(FILE *out, const void *report);
int show_html(FILE *out, const void *report);
int show_diff_text(FILE *out, const void *report);
int show_diff_csv(FILE *out, const void *report);
int show_diff_json(FILE *out, const void *report);

/* data.c, for the diff too */
json_t *json_row(const struct profile *profile, const struct row *row);
json_t *json_run(const struct view *view);
int put_json(FILE *out, json_t *root);

#endif
