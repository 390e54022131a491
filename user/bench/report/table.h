/* SPDX-License-Identifier: MIT */
/* The tables for people. A few events stand beside the times; more get tables of their own. */
#ifndef UPMU_BENCH_REPORT_TABLE_H
#define UPMU_BENCH_REPORT_TABLE_H

#include "report.h"
#include "util/table.h"

/* Fills in table number part, from 0; false if there are not that many. */
bool upmu_report_fill_table(const struct upmu_run *run, int part, struct upmu_table *table);
/* Lines that give the source, unit and filter of every column, for the caller to free. */
char *upmu_report_legend(const struct upmu_run *run);
upmu_writer upmu_report_table;

#endif
