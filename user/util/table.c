// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "alloc.h"
#include "table.h"
#include "text.h"

/* With less room than this, a cut text would say nothing. */
#define LEAST_ROOM 16

static struct upmu_cell *add_cell(struct upmu_table *table, const char *text, size_t column)
{
	struct upmu_cell *cell = APPEND(table->cell, table->cells);
	int width = upmu_text_width(text);

	cell->text = upmu_xstrdup(text);
	cell->column = column;
	cell->left = table->left || !column;
	if (column == table->columns)
		*APPEND(table->width, table->columns) = 0;
	if (width > table->width[column] && (!table->widest || width <= table->widest))
		table->width[column] = width;
	return cell;
}

struct upmu_cell *upmu_table_row(struct upmu_table *table, const char *text)
{
	return add_cell(table, text, 0);
}

struct upmu_cell *upmu_table_add(struct upmu_table *table, const char *text)
{
	return add_cell(table, text, table->cell[table->cells - 1].column + 1);
}

static bool ends_row(const struct upmu_table *table, size_t i)
{
	return i + 1 == table->cells || !table->cell[i + 1].column;
}

static void print_cell(FILE *out, const char *text, const char *colour, int room)
{
	char *cut = NULL;

	if (room >= LEAST_ROOM && upmu_text_width(text) > room)
		text = cut = upmu_xasprintf("%.*s...", room - 3, text);
	if (colour)
		fprintf(out, "\033[%sm", colour);
	upmu_put_terminal(out, text);
	if (colour)
		fputs("\033[m", out);
	free(cut);
}

void upmu_table_print(FILE *out, const struct upmu_table *table)
{
	bool coloured = !table->plain && isatty(fileno(out)) && !getenv("NO_COLOR"), heading = true;
	int printed = 0, owed = 0;

	for (size_t i = 0; i < table->cells; i++) {
		const struct upmu_cell *cell = &table->cell[i];
		const char *colour = heading ? "1" : cell->colour;
		int width = upmu_text_width(cell->text);
		int spare = MAX(table->width[cell->column] - width, 0);

		/* Spaces wait for the next text, so that no line ends in them. */
		owed += cell->left ? 0 : spare;
		if (*cell->text) {
			printed += fprintf(out, "%*s", owed, "");
			print_cell(out, cell->text, coloured ? colour : NULL,
				   ends_row(table, i) ? table->line - printed : 0);
			printed += width;
			owed = 0;
		}
		owed += 2 + (cell->left ? spare : 0);
		if (ends_row(table, i)) {
			fputc('\n', out);
			heading = false;
			printed = owed = 0;
		}
	}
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

void upmu_table_clear(struct upmu_table *table)
{
	while (table->cells)
		free(table->cell[--table->cells].text);
}

void upmu_table_free(struct upmu_table *table)
{
	upmu_table_clear(table);
	free(table->cell);
	free(table->width);
	*table = (struct upmu_table){ 0 };
}
