// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <unistd.h>

#include "alloc.h"
#include "table.h"
#include "text.h"

static struct upmu_cell *add(struct upmu_table *table, const char *text, size_t column)
{
	struct upmu_cell *cell = APPEND(table->cell, table->cells);

	cell->text = upmu_xstrdup(text);
	cell->column = column;
	cell->left = !column;
	if (column >= table->columns)
		table->columns = column + 1;
	return cell;
}

struct upmu_cell *upmu_table_row(struct upmu_table *table, const char *text)
{
	return add(table, text, 0);
}

struct upmu_cell *upmu_table_add(struct upmu_table *table, const char *text)
{
	return add(table, text, table->cell[table->cells - 1].column + 1);
}

static bool ends_row(const struct upmu_table *table, size_t i)
{
	return i + 1 == table->cells || !table->cell[i + 1].column;
}

static void print_cell(FILE *out, const char *text, const char *colour)
{
	if (colour)
		fprintf(out, "\033[%sm", colour);
	upmu_put_terminal(out, text);
	if (colour)
		fputs("\033[m", out);
}

void upmu_table_print(FILE *out, const struct upmu_table *table)
{
	int *width = upmu_xcalloc(table->columns, sizeof(*width)), owed = 0;
	bool coloured = isatty(fileno(out)) && !getenv("NO_COLOR"), heading = true;

	for (size_t i = 0; i < table->cells; i++) {
		int own = upmu_text_width(table->cell[i].text);

		if (own > width[table->cell[i].column])
			width[table->cell[i].column] = own;
	}
	for (size_t i = 0; i < table->cells; i++) {
		const struct upmu_cell *cell = &table->cell[i];
		int spare = width[cell->column] - upmu_text_width(cell->text);

		/* Spaces wait for the next text, so that no line ends in them. */
		owed += cell->left ? 0 : spare;
		if (*cell->text) {
			fprintf(out, "%*s", owed, "");
			print_cell(out, cell->text,
				   !coloured ? NULL :
				   heading   ? "1" :
					       cell->colour);
			owed = 0;
		}
		owed += 2 + (cell->left ? spare : 0);
		if (ends_row(table, i)) {
			fputc('\n', out);
			heading = false;
			owed = 0;
		}
	}
	free(width);
}

void upmu_table_html(FILE *out, const struct upmu_table *table)
{
	const char *tag = "th";

	fputs("<table>\n", out);
	for (size_t i = 0; i < table->cells; i++) {
		const struct upmu_cell *cell = &table->cell[i];

		fprintf(out, "%s<%s%s>", cell->column ? "" : "<tr>", tag,
			cell->left ? " class=\"left\"" : "");
		upmu_put_html(out, cell->text);
		fprintf(out, "</%s>", tag);
		if (ends_row(table, i)) {
			fputs("</tr>\n", out);
			tag = "td";
		}
	}
	fputs("</table>\n", out);
}

void upmu_table_free(struct upmu_table *table)
{
	for (size_t i = 0; i < table->cells; i++)
		free(table->cell[i].text);
	free(table->cell);
	*table = (struct upmu_table){ 0 };
}
