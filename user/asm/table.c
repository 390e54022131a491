// SPDX-License-Identifier: MIT
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "table.h"

struct asm_figure asm_expand(const char *text, const char *names, int most)
{
	struct asm_figure figure = { .cycles = NAN };
	size_t size;
	FILE *out = upmu_xalloc_check(open_memstream(&figure.text, &size));

	if (!strchr(text, '@'))
		most = 1;
	for (; *names && figure.count < most; names += strcspn(names, " ") + 1) {
		fputs(figure.count++ ? "; " : "", out);
		for (const char *c = text; *c; c++) {
			if (*c == '@')
				fwrite(names, 1, strcspn(names, " "), out);
			else
				fputc(*c, out);
		}
	}
	fclose(out);
	upmu_xalloc_check(figure.text);
	return figure;
}

static int measure_figure(struct asm_table *table, struct asm_figure *figure)
{
	struct asm_request *request = table->request;
	struct asm_result result;
	int err =
		asm_code_assemble(&request->snippet, figure->text, "the snippet", table->assembler);

	if (!err)
		err = asm_measure(request, &result);
	if (err)
		return err;
	if (table->source && table->source != result.source)
		return upmu_fail(
			EBUSY,
			"the source of cycles changed from %s to %s; leave the counters alone and try again",
			asm_source_name(table->source), asm_source_name(result.source));
	table->source = result.source;
	figure->cycles = result.cycles / figure->count;
	figure->steady = result.steady;
	return 0;
}

int asm_row_measure(struct asm_row *row, struct asm_table *table,
		    const struct asm_instruction *instruction)
{
	const char *parallel =
		instruction->throughput ? instruction->throughput : instruction->text;
	const struct asm_bank *bank = instruction->bank;
	char *init =
		asm_expand(instruction->init ? instruction->init : "", bank->names, INT_MAX).text;
	int err = instruction->present && !instruction->present() ? -ENOTSUP : 0;

	*row = (struct asm_row){ .name = instruction->name,
				 .init = upmu_xasprintf("%s%s%s", bank->init, *init ? "; " : "",
							init),
				 .latency = asm_expand(instruction->text, bank->names, 1),
				 .throughput = asm_expand(parallel, bank->names, INT_MAX) };
	free(init);
	if (!err)
		err = asm_code_assemble(&table->request->init, row->init, "the init code",
					table->assembler);
	if (!err)
		err = measure_figure(table, &row->latency);
	if (!err)
		err = measure_figure(table, &row->throughput);
	if (err != -ENOTSUP)
		return err;
	row->missing = "not on this CPU";
	return 0;
}

void asm_row_free(struct asm_row *row)
{
	free(row->init);
	free(row->latency.text);
	free(row->throughput.text);
}
