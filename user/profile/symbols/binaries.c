// SPDX-License-Identifier: MIT
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "binaries.h"
#include "hooked.h"

/* The link to a removed file reads "PATH (deleted)", and a path may be a descriptor's number. */
static bool may_lead_to(const char *link, const char *path)
{
	char target[PATH_MAX] = "";

	if (readlink(link, target, sizeof(target) - 1) < 0)
		return false;
	return !strncmp(target, path, strlen(path)) || !strcmp(basename(link), basename(path));
}

/* A wrong guess is safe, since each file is checked against the module. map_files needs root. */
static struct binary *open_through_process(const struct prof_module *module, uint32_t pid)
{
	char *pattern = upmu_xasprintf("/proc/%u/{exe,fd/*,map_files/*}", pid);
	char *rooted = upmu_xasprintf("/proc/%u/root/%s", pid, module->path);
	struct binary *binary = binary_open(rooted, module);
	glob_t links = { 0 };

	if (!binary)
		glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &links);
	for (size_t i = 0; !binary && i < links.gl_pathc; i++) {
		if (may_lead_to(links.gl_pathv[i], module->path))
			binary = binary_open(links.gl_pathv[i], module);
	}
	globfree(&links);
	free(rooted);
	free(pattern);
	return binary;
}

struct binary *binaries_get(struct binaries *binaries, const struct prof_module *module,
			    uint32_t pid)
{
	uint32_t index = first_number(upmu_map_at_number(&binaries->numbers, module->number),
				      binaries->count);
	struct binary **binary = index < binaries->count ? &binaries->open[index] :
							   APPEND(binaries->open, binaries->count);

	if (!*binary)
		*binary = binary_open(module->path, module);
	if (!*binary && pid)
		*binary = open_through_process(module, pid);
	return *binary;
}

void binaries_free(struct binaries *binaries)
{
	for (uint32_t i = 0; i < binaries->count; i++)
		binary_close(binaries->open[i]);
	free(binaries->open);
	upmu_map_free(&binaries->numbers);
}

static struct symbol *symbol_for(struct binaries *binaries, const struct function *function)
{
	uint32_t index = *upmu_map_at_number(&binaries->numbers, function->module_number);

	if (function->name || index == NONE || !binaries->open[index])
		return NULL;
	return binary_find(binaries->open[index], function->address);
}

void binaries_add_uncalled(struct binaries *binaries, struct profile *profile,
			   const struct profile_file *file)
{
	for (uint32_t i = 0; i < file->of[PROF_MODULE].count; i++) {
		const struct prof_module *module = block_at(file, PROF_MODULE, i);
		struct binary *binary = binaries_get(binaries, module, 0);
		bool intact = binary && elf_file_intact(&binary->file);

		if (intact)
			binary_find_hooked(binary);
		/* Once the code is gone, any function may be instrumented. */
		for (uint32_t s = 0; binary && s < binary->count; s++) {
			if (!intact || binary->symbols[s].hooked)
				*APPEND(profile->functions, profile->nr_functions) =
					(struct function){ .module_number = module->number,
							   .address = binary->symbols[s].address };
		}
	}
}

/* Opens each module that has a nameless function, with the help of the last process to run it. */
static void open_nameless(struct binaries *binaries, const struct profile *profile,
			  const struct profile_file *file)
{
	struct upmu_map pids = { 0 };

	for (const struct path *path = profile->paths + 1;
	     path < profile->paths + profile->nr_paths; path++) {
		const struct function *f = &profile->functions[path->function];

		if (!f->name)
			*upmu_map_at_number(&pids, f->module_number) =
				profile->threads[path->thread].pid;
	}
	for (uint32_t i = 0; i < file->of[PROF_MODULE].count; i++) {
		const struct prof_module *module = block_at(file, PROF_MODULE, i);
		uint32_t pid = *upmu_map_at_number(&pids, module->number);

		if (pid != NONE)
			binaries_get(binaries, module, file->now ? pid : 0);
	}
	upmu_map_free(&pids);
}

bool binaries_name(struct binaries *binaries, struct profile *profile,
		   const struct profile_file *file)
{
	bool intact = true;

	open_nameless(binaries, profile, file);
	for (uint32_t i = 0; i < profile->nr_functions; i++) {
		struct symbol *symbol = symbol_for(binaries, &profile->functions[i]);

		if (symbol)
			symbol->wanted = true;
	}
	for (uint32_t i = 0; i < binaries->count; i++) {
		if (!binaries->open[i])
			continue;
		binary_locate(binaries->open[i], false);
		intact = intact && elf_file_intact(&binaries->open[i]->file);
	}
	for (uint32_t i = 0; i < profile->nr_functions; i++) {
		struct function *function = &profile->functions[i];
		const struct symbol *symbol = symbol_for(binaries, function);

		if (!symbol)
			continue;
		function->name = profile_keep(profile, demangled(symbol->name));
		function->source = profile_keep(profile, strdup(symbol->source));
		function->line = symbol->line;
	}
	return intact;
}
