// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "binaries.h"
#include "hooked.h"

struct binary *binaries_get(struct binaries *binaries, const struct prof_module *module)
{
	uint32_t *slot = upmu_map_at_number(&binaries->numbers, module->number);

	if (*slot == NONE) {
		*slot = binaries->count;
		*APPEND(binaries->open, binaries->count) = binary_open(module->path, module);
	}
	return binaries->open[*slot];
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
		struct binary *binary = binaries_get(binaries, module);

		if (!binary || !binary_find_hooked(binary))
			continue;
		for (uint32_t s = 0; s < binary->count; s++) {
			if (binary->symbols[s].hooked)
				*APPEND(profile->functions, profile->nr_functions) =
					(struct function){ .module_number = module->number,
							   .address = binary->symbols[s].address };
		}
	}
}

void binaries_name(struct binaries *binaries, struct profile *profile,
		   const struct profile_file *file)
{
	for (uint32_t i = 0; i < file->of[PROF_MODULE].count; i++)
		binaries_get(binaries, block_at(file, PROF_MODULE, i));
	for (uint32_t i = 0; i < profile->nr_functions; i++) {
		struct symbol *symbol = symbol_for(binaries, &profile->functions[i]);

		if (symbol)
			symbol->wanted = true;
	}
	for (uint32_t i = 0; i < binaries->count; i++) {
		if (binaries->open[i])
			binary_locate(binaries->open[i], false);
	}
	for (uint32_t i = 0; i < profile->nr_functions; i++) {
		struct function *function = &profile->functions[i];
		const struct symbol *symbol = symbol_for(binaries, function);
		char *name;

		if (!symbol)
			continue;
		name = upmu_xalloc_check(strndup(symbol->name, strcspn(symbol->name, "@")));
		function->name = profile_keep(profile, demangled(name));
		function->source = profile_keep(profile, strdup(symbol->source));
		function->line = symbol->line;
		free(name);
	}
}
