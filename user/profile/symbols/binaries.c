// SPDX-License-Identifier: MIT
/* Keeps a profile's binaries open, and copies their names into it. */
#include <stdlib.h>
#include <string.h>

#include "profile/read/decode.h"
#include "profile/format/store.h"
#include "symbols.h"

struct binary *binaries_get(struct binaries *binaries, const struct prof_module *module)
{
	uint32_t *slot = index_find(&binaries->numbers, module->number);

	if (*slot == NONE) {
		*slot = binaries->count++;
		binaries->open = upmu_xgrow(binaries->open, *slot, sizeof(struct binary *));
		binaries->open[*slot] = binary_open(module->path, module);
	}
	return binaries->open[*slot];
}

void binaries_free(struct binaries *binaries)
{
	for (uint32_t i = 0; i < binaries->count; i++)
		binary_close(binaries->open[i]);
	free(binaries->open);
	index_free(&binaries->numbers);
}

static struct symbol *symbol_for(struct binaries *binaries, const struct function *function)
{
	uint32_t index = *index_find(&binaries->numbers, function->module_number);

	if (function->name || index == NONE || !binaries->open[index])
		return NULL;
	return binary_find(binaries->open[index], function->address);
}

static size_t pack(char *record, const struct function *f)
{
	return upmu_prof_pack_symbol(record,
				     (struct prof_symbol){ f->module_number, f->address, f->line },
				     f->name, f->source);
}

static struct prof_symbols *pack_names(const struct profile *profile)
{
	const struct function *end = profile->functions + profile->nr_functions;
	size_t size = sizeof(struct prof_symbols), at = 0;
	struct prof_symbols *block;

	for (const struct function *f = profile->functions; f < end; f++)
		size += f->name && !f->zone ? pack(NULL, f) : 0;
	block = upmu_xcalloc(1, prof_round(size));
	block->block = (struct prof_block){ prof_round(size), PROF_SYMBOLS };
	for (const struct function *f = profile->functions; f < end; f++) {
		if (f->name && !f->zone) {
			at += pack(block->records + at, f);
			block->count++;
		}
	}
	return block;
}

void binaries_add_uncalled(struct binaries *binaries, struct profile *profile,
			   const struct prof_header *header)
{
	struct blocks blocks;

	blocks_scan(&blocks, header);
	for (uint32_t i = 0; i < blocks.of[PROF_MODULE].count; i++) {
		const struct prof_module *module = block_at(&blocks, PROF_MODULE, i);
		struct binary *binary = binaries_get(binaries, module);

		if (!binary || !binary_find_hooked(binary))
			continue;
		for (uint32_t s = 0; s < binary->count; s++) {
			if (binary->symbols[s].hooked)
				*profile_add_function(profile) =
					(struct function){ .module_number = module->number,
							   .address = binary->symbols[s].address };
		}
	}
	blocks_free(&blocks);
}

struct prof_symbols *binaries_name(struct binaries *binaries, struct profile *profile,
				   const struct prof_header *header)
{
	struct blocks blocks;

	blocks_scan(&blocks, header);
	for (uint32_t i = 0; i < blocks.of[PROF_MODULE].count; i++)
		binaries_get(binaries, block_at(&blocks, PROF_MODULE, i));
	blocks_free(&blocks);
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
		free(function->source);
		function->name = demangled(name);
		function->source = upmu_xstrdup(symbol->source);
		function->line = symbol->line;
		free(name);
	}
	return pack_names(profile);
}
