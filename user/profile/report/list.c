// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/error.h"
#include "profile/symbols/hooked.h"
#include "data.h"
#include "list.h"

static struct binary *open_program(const char *name)
{
	const char *folders = strchr(name, '/') ? NULL : getenv("PATH");
	struct binary *binary = NULL;

	while (folders && *folders && !binary) {
		int length = (int)strcspn(folders, ":");
		char *path = upmu_xasprintf("%.*s/%s", length, folders, name);

		if (!access(path, X_OK))
			binary = binary_open(path, NULL);
		free(path);
		folders += folders[length] ? length + 1 : length;
	}
	return binary ?: binary_open(name, NULL);
}

/* The compiler's own copies of a function, such as f.cold or f.avx2, count as the function. */
static bool can_be_chosen(const struct symbol *symbol)
{
	return symbol->hooked && !symbol->stub && !strstr(symbol->name, ".cold") &&
	       !strstr(symbol->name, ".part.") && !strstr(symbol->name, ".isra.") &&
	       !strstr(symbol->name, ".constprop.");
}

static void put_symbol(struct upmu_json_stream *list, const char *name, const struct symbol *symbol)
{
	if (list) {
		upmu_json_put(list, NULL,
			      json_pack("{so so so}", "function", upmu_json_text(name), "source",
					json_known(symbol->source), "line",
					symbol->line ? json_integer(symbol->line) : json_null()));
		return;
	}
	upmu_put_terminal(stdout, name);
	if (*symbol->source)
		putchar('\t');
	upmu_put_terminal(stdout, symbol->source);
	printf(symbol->line ? ":%u\n" : "\n", symbol->line);
}

int list_functions(const char *program, const struct profile_filter *filter, bool json)
{
	struct binary *binary = open_program(program);
	struct upmu_json_stream stream = { .out = stdout };

	if (!binary)
		return upmu_fail(ENOEXEC,
				 "cannot read '%s' as a program or shared library; check its name",
				 program);
	if (!binary_find_hooked(binary)) {
		binary_close(binary);
		return upmu_fail(ENODATA,
				 "'%s' has no instrumented functions with names; compile it with "
				 "-finstrument-functions, and do not strip it",
				 program);
	}
	if (json) {
		upmu_json_begin(&stream, NULL, json_pack("{si}", "version", REPORT_VERSION));
		upmu_json_begin(&stream, "functions", json_array());
	}
	binary_locate(binary, true);
	for (const struct symbol *s = binary->symbols; s < binary->symbols + binary->count; s++) {
		char *name = demangled(s->name);

		if (can_be_chosen(s) && filter_chooses(filter, name, s->source, false))
			put_symbol(json ? &stream : NULL, name, s);
		free(name);
	}
	binary_close(binary);
	if (json) {
		upmu_json_end(&stream, ']');
		upmu_json_end(&stream, '}');
	}
	return 0;
}
