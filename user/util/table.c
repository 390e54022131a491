// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <unistd.h>

#include "alloc.h"
#include "table.h"
#include "text.h"

static struct upmu_cell *add(struct upmu_grid *grid, const char *text, size_t column)
{
	struct upmu_cell *cell = APPEND(grid->cell, grid->cells);

	cell->text = upmu_copied(text);
	cell->column = column;
	cell->left = !column;
	if (column >= grid->columns)
		grid->columns = column + 1;
	return cell;
}

struct upmu_cell *upmu_grid_row(struct upmu_grid *grid, const char *text)
{
	return add(grid, text, 0);
}

struct upmu_cell *upmu_grid_add(struct upmu_grid *grid, const char *text)
{
	return add(grid, text, grid->cell[grid->cells - 1].column + 1);
}

static bool ends_row(const struct upmu_grid *grid, size_t i)
{
	return i + 1 == grid->cells || !grid->cell[i + 1].column;
}

static void print_cell(FILE *out, const char *text, const char *colour)
{
	if (colour)
		fprintf(out, "\033[%sm", colour);
	upmu_put_terminal(out, text);
	if (colour)
		fputs("\033[m", out);
}

void upmu_grid_print(FILE *out, const struct upmu_grid *grid)
{
	int *width = upmu_zeroed(grid->columns, sizeof(*width)), owed = 0;
	bool coloured = isatty(fileno(out)) && !getenv("NO_COLOR"), heading = true;

	for (size_t i = 0; i < grid->cells; i++) {
		int own = upmu_text_width(grid->cell[i].text);

		if (own > width[grid->cell[i].column])
			width[grid->cell[i].column] = own;
	}
	for (size_t i = 0; i < grid->cells; i++) {
		const struct upmu_cell *cell = &grid->cell[i];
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
		if (ends_row(grid, i)) {
			fputc('\n', out);
			heading = false;
			owed = 0;
		}
	}
	free(width);
}

void upmu_grid_html(FILE *out, const struct upmu_grid *grid)
{
	const char *tag = "th";

	fputs("<table>\n", out);
	for (size_t i = 0; i < grid->cells; i++) {
		const struct upmu_cell *cell = &grid->cell[i];

		fprintf(out, "%s<%s%s>", cell->column ? "" : "<tr>", tag,
			cell->left ? " class=\"left\"" : "");
		upmu_put_html(out, cell->text);
		fprintf(out, "</%s>", tag);
		if (ends_row(grid, i)) {
			fputs("</tr>\n", out);
			tag = "td";
		}
	}
	fputs("</table>\n", out);
}

void upmu_grid_free(struct upmu_grid *grid)
{
	for (size_t i = 0; i < grid->cells; i++)
		free(grid->cell[i].text);
	free(grid->cell);
	*grid = (struct upmu_grid){ 0 };
}
