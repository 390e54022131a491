// SPDX-License-Identifier: MIT
/* The functions that --only and --skip can choose from. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/text.h"
#include "cli/cli.h"
#include "profile/record/record.h"

static struct binary *open_program(const char *name)
{
	const char *folders = strchr(name, '/') ? "" : getenv("PATH") ?: "";
	struct binary *binary = NULL;

	while (*folders && !binary) {
		int length = (int)strcspn(folders, ":");
		char *path = upmu_xasprintf("%.*s/%s", length, folders, name);

		if (!access(path, X_OK))
			binary = binary_open(path, NULL);
		free(path);
		folders += length + !!folders[length];
	}
	return binary ?: binary_open(name, NULL);
}

/* The compiler's own copies of a function, such as f.cold, count as the function. */
static bool can_be_chosen(const struct symbol *symbol)
{
	return symbol->hooked && !strstr(symbol->name, ".cold") &&
	       !strstr(symbol->name, ".part.") && !strstr(symbol->name, ".isra.") &&
	       !strstr(symbol->name, ".constprop.");
}

static void put_symbol(json_t *list, const char *name, const struct symbol *symbol)
{
	if (list) {
		json_t *source = *symbol->source ? upmu_json_text(symbol->source) : json_null();
		json_t *line = symbol->line ? json_integer(symbol->line) : json_null();

		upmu_json_append(list, upmu_xalloc_check(json_pack("{sososo}", "function",
								   upmu_json_text(name), "source",
								   source, "line", line)));
		return;
	}
	upmu_put_terminal(stdout, name);
	if (*symbol->source)
		putchar('\t');
	upmu_put_terminal(stdout, symbol->source);
	printf(symbol->line ? ":%u\n" : "\n", symbol->line);
}

int list_functions(const struct record_request *request)
{
	const char *program = request->command[0];
	struct binary *binary = open_program(program);
	json_t *list;

	if (!binary)
		return cli_fail("cannot read '%s' as a program or shared library; check its name",
				program);
	if (!binary_find_hooked(binary)) {
		binary_close(binary);
		return cli_fail("'%s' has no instrumented functions with names; compile it with "
				"-finstrument-functions, and do not strip it",
				program);
	}
	list = request->json ? upmu_xalloc_check(json_array()) : NULL;
	binary_locate(binary, true);
	for (const struct symbol *s = binary->symbols; s < binary->symbols + binary->count; s++) {
		char *name = demangled(s->name);

		if (can_be_chosen(s) && is_chosen(&request->choice, name, s->source))
			put_symbol(list, name, s);
		free(name);
	}
	binary_close(binary);
	return list ? cli_print_json(json_pack("{so}", "functions", list)) : CLI_OK;
}
