// SPDX-License-Identifier: MIT
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util/text.h"
#include "cli/cli.h"
#include "report.h"
#include "table.h"

#define TEXT_SIZE 4096

struct cell {
	char text[TEXT_SIZE];
	int count; /* of instructions under test in it */
	double cycles; /* for each; NaN if unknown */
	bool steady;
};

struct row {
	const char *name;
	char init[TEXT_SIZE];
	struct cell latency, throughput;
	const char *missing;
};

struct table {
	struct asm_request *request;
	const struct asm_assembler *assembler;
	struct asm_result result;
	enum upmu_source source; /* of every figure so far */
};

int asm_expand(char *out, size_t size, const char *text, const char *names, int most)
{
	size_t used = 0;
	int count = 0;

	if (!strchr(text, '@'))
		most = 1;
	for (; *names && count < most; names += strcspn(names, " ") + 1) {
		if (count++)
			used += snprintf(out + used, size - used, "; ");
		for (const char *c = text; *c && used < size; c++)
			used += snprintf(out + used, size - used, "%.*s",
					 *c == '@' ? (int)strcspn(names, " ") : 1,
					 *c == '@' ? names : c);
		if (used >= size)
			return -1;
	}
	return count;
}

static void prepare(struct row *row, const struct asm_instruction *instruction)
{
	const struct asm_bank *bank = instruction->bank;
	const char *parallel =
		instruction->throughput ? instruction->throughput : instruction->text;
	size_t used;

	row->name = instruction->name;
	row->missing = NULL;
	used = snprintf(row->init, TEXT_SIZE, "%s", bank->init);
	if (instruction->init) {
		used += snprintf(row->init + used, TEXT_SIZE - used, "; ");
		asm_expand(row->init + used, TEXT_SIZE - used, instruction->init, bank->names,
			   INT_MAX);
	}
	row->latency.count =
		asm_expand(row->latency.text, TEXT_SIZE, instruction->text, bank->names, 1);
	row->throughput.count =
		asm_expand(row->throughput.text, TEXT_SIZE, parallel, bank->names, INT_MAX);
	row->latency.cycles = row->throughput.cycles = NAN;
	row->latency.steady = row->throughput.steady = false;
}

static int measure_cell(struct table *table, struct cell *cell)
{
	struct asm_request *request = table->request;
	int err = asm_code_assemble(&request->snippet, cell->text, "the snippet", table->assembler);

	if (!err)
		err = asm_measure(request, &table->result);
	if (err)
		return err;
	if (table->source && table->source != table->result.source)
		return upmu_fail(
			EBUSY,
			"the source of cycles changed from %s to %s; leave the counters alone and try again",
			asm_source_name(table->source), asm_source_name(table->result.source));
	table->source = table->result.source;
	cell->cycles = table->result.cycles / cell->count;
	cell->steady = table->result.steady;
	return 0;
}

static int measure_row(struct table *table, struct row *row,
		       const struct asm_instruction *instruction)
{
	int err = instruction->present && !instruction->present() ? -ENOTSUP : 0;

	prepare(row, instruction);
	if (!err)
		err = asm_code_assemble(&table->request->init, row->init, "the init code",
					table->assembler);
	if (!err)
		err = measure_cell(table, &row->latency);
	if (!err)
		err = measure_cell(table, &row->throughput);
	if (err != -ENOTSUP)
		return err;
	row->missing = "not on this CPU";
	return 0;
}

static json_t *row_json(const struct row *row)
{
	return json_pack("{ss so so sb ss? ss ss ss si}", "name", row->name, "latency",
			 asm_json_number(row->latency.cycles), "throughput",
			 asm_json_number(row->throughput.cycles), "steady",
			 row->latency.steady && row->throughput.steady, "missing", row->missing,
			 "init", row->init, "latency_snippet", row->latency.text,
			 "throughput_snippet", row->throughput.text, "throughput_count",
			 row->throughput.count);
}

/* Returns whether it marked a figure. */
static bool print_row(const struct row *row)
{
	if (row->missing) {
		printf("%-34s %s\n", row->name, row->missing);
		return false;
	}
	printf("%-34s %7.2f%s %10.2f%s\n", row->name, row->latency.cycles,
	       row->latency.steady ? " " : "?", row->throughput.cycles,
	       row->throughput.steady ? "" : "?");
	return !row->latency.steady || !row->throughput.steady;
}

static int print_json(const struct table *table, json_t *rows)
{
	json_t *root = asm_json_start(table->request, table->source);

	if (json_array_size(rows) != asm_instruction_count ||
	    json_object_set(root, "instructions", rows)) {
		json_decref(root);
		root = NULL;
	}
	json_decref(rows);
	return cli_print_json(root);
}

int asm_table(struct asm_request *request, const struct asm_assembler *assembler, bool json)
{
	struct table table = { .request = request, .assembler = assembler };
	bool progress = json && isatty(STDERR_FILENO), marked = false;
	json_t *rows = json ? json_array() : NULL;
	struct row row;

	for (size_t i = 0; i < asm_instruction_count; i++) {
		int err;

		if (progress)
			fprintf(stderr, "%zu of %zu", i + 1, asm_instruction_count);
		err = measure_row(&table, &row, &asm_instructions[i]);
		if (progress)
			fputs("\r\033[K", stderr);
		if (err) {
			json_decref(rows);
			return cli_fail("at '%s', %s", row.name, upmu_error());
		}
		if (!json && !i)
			printf("%-34s %7s  %10s\n", "instruction", "latency", "throughput");
		if (json)
			upmu_json_append(rows, row_json(&row));
		else
			marked |= print_row(&row);
	}
	if (json)
		return print_json(&table, rows);
	puts("\nBoth are in cycles per instruction: in one chain, and in many independent ones.");
	asm_print_source(request, table.source);
	if (marked)
		puts("? is unsteady: the quickest samples disagree by more than 1%.");
	return CLI_OK;
}
