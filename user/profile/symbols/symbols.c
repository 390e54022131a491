// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "lib/macros.h"
#include "ifunc.h"
#include "symbols.h"

/* Where there are C++ programs there is a C++ library, and the tool need not depend on one. */
char *demangled(const char *name)
{
	static char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);
	static const char *const libraries[] = { "libstdc++.so.6", "libc++abi.so.1" };
	static size_t tried;
	char *plain = NULL;
	int status;

	if (strncmp(name, "_Z", 2) != 0)
		return upmu_xstrdup(name);
	while (!demangle && tried < ARRAY_SIZE(libraries)) {
		void *library = dlopen(libraries[tried++], RTLD_LAZY);

		if (library)
			demangle = dlsym(library, "__cxa_demangle");
	}
	if (demangle)
		plain = demangle(name, NULL, NULL, &status);
	return plain ?: upmu_xstrdup(name);
}

static int by_address(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->address != b->address)
		return compare_numbers(a->address, b->address);
	return b->rank - a->rank ?: strcmp(a->name, b->name);
}

/* A name from the source beats one that the compiler made up; then global beats weak and local. */
static int symbol_rank(const char *name, int binding)
{
	int rank = strchr(name, '.') ? 0 : 3;

	if (binding == STB_LOCAL)
		return rank;
	return rank + (binding == STB_GLOBAL ? 2 : 1);
}

static void free_symbol(struct symbol *symbol)
{
	free(symbol->name);
	free(symbol->source);
}

/* A program may hold the address of a library's function, as an undefined symbol with a value. */
static void read_symbols(struct binary *binary)
{
	int total = dwfl_module_getsymtab(binary->file.module);
	struct upmu_map stubs = { 0 };
	const char *source = "";

	ifunc_find_stubs(elf_file_elf(&binary->file), &stubs);
	binary->symbols = upmu_xcalloc(total > 0 ? total : 0, sizeof(struct symbol));
	for (int i = 1; i < total; i++) {
		GElf_Addr address;
		GElf_Word section;
		GElf_Sym sym;
		const char *name = dwfl_module_getsym_info(binary->file.module, i, &sym, &address,
							   &section, NULL, NULL);
		bool is_stub;

		if (!name)
			continue;
		if (!strcmp(name, ENTRY_HOOK) && section != SHN_UNDEF)
			binary->hook = address;
		if (GELF_ST_TYPE(sym.st_info) == STT_FILE)
			source = name;
		is_stub = GELF_ST_TYPE(sym.st_info) == STT_GNU_IFUNC && section != SHN_UNDEF;
		if (is_stub)
			address = upmu_map_get(&stubs, &address, sizeof(address));
		else if (GELF_ST_TYPE(sym.st_info) != STT_FUNC)
			continue;
		if (!sym.st_value || !*name || address == NONE)
			continue;
		binary->symbols[binary->count++] = (struct symbol){
			.address = address,
			/* Without a symbol version, or a stub's ".ifunc". */
			.name = upmu_xalloc_check(
				strndup(name, strcspn(name, is_stub ? ".@" : "@"))),
			.source =
				upmu_xstrdup(GELF_ST_BIND(sym.st_info) == STB_LOCAL ? source : ""),
			.rank = symbol_rank(name, GELF_ST_BIND(sym.st_info)),
			.size = section != SHN_UNDEF && !is_stub ? sym.st_size : 0,
			.is_stub = is_stub,
		};
	}
	upmu_map_free(&stubs);
}

static void drop_aliases(struct binary *binary)
{
	struct symbol *symbols = binary->symbols;
	uint32_t kept = 0;

	qsort(symbols, binary->count, sizeof(*symbols), by_address);
	for (uint32_t i = 0; i < binary->count; i++) {
		if (kept && symbols[i].address == symbols[kept - 1].address)
			free_symbol(&symbols[i]);
		else
			symbols[kept++] = symbols[i];
	}
	binary->count = kept;
}

/* The place in stubs for the part of name before any dot. Two files may each have a static one. */
static uint32_t *stub_slot(struct upmu_map *stubs, const char *name, const char *source)
{
	char *key = upmu_xasprintf("%.*s %s", (int)strcspn(name, "."), name, source);
	uint32_t *slot = upmu_map_at_text(stubs, key);

	free(key);
	return slot;
}

/* The versions of "f" are called "f.avx2", "f.default" and so on. */
static void link_versions(struct binary *binary)
{
	struct symbol *end = binary->symbols + binary->count;
	struct upmu_map stubs = { 0 };

	for (struct symbol *s = binary->symbols; s < end; s++) {
		if (s->is_stub)
			*stub_slot(&stubs, s->name, s->source) = s - binary->symbols;
	}
	for (struct symbol *s = binary->symbols; stubs.count && s < end; s++) {
		uint32_t stub = s->is_stub ? NONE : *stub_slot(&stubs, s->name, s->source);

		/* A global function's versions may be local. */
		if (stub == NONE && strchr(s->name, '.'))
			stub = *stub_slot(&stubs, s->name, "");
		if (stub != NONE)
			s->stub = &binary->symbols[stub];
	}
	upmu_map_free(&stubs);
}

struct binary *binary_open(const char *path, const struct prof_module *expected)
{
	struct binary *binary = upmu_xcalloc(1, sizeof(*binary));

	if (!elf_file_open(&binary->file, path, expected)) {
		free(binary);
		return NULL;
	}
	read_symbols(binary);
	drop_aliases(binary);
	link_versions(binary);
	if (elf_file_intact(&binary->file))
		return binary;
	binary_close(binary);
	return NULL;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	elf_file_close(&binary->file);
	for (uint32_t i = 0; i < binary->count; i++)
		free_symbol(&binary->symbols[i]);
	free(binary->symbols);
	free(binary);
}

static uint32_t first_from(const struct binary *binary, uint64_t address)
{
	uint32_t first = 0;

	for (uint32_t step = 1U << 31; step; step /= 2) {
		if (step <= binary->count - first &&
		    binary->symbols[first + step - 1].address < address)
			first += step;
	}
	return first;
}

struct symbol *binary_find(const struct binary *binary, uint32_t address)
{
	uint32_t i = first_from(binary, address);

	return i < binary->count && binary->symbols[i].address == address ? &binary->symbols[i] :
									    NULL;
}

static bool has_wanted(const struct binary *binary, Dwarf_Die *unit)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
		for (uint32_t i = first_from(binary, start);
		     i < binary->count && binary->symbols[i].address < end; i++) {
			const struct symbol *symbol = &binary->symbols[i];

			if (symbol->wanted || (symbol->stub && symbol->stub->wanted))
				return true;
		}
	}
	return false;
}

/* Not dwarf_decl_file(), which in some releases refuses the file 0 that Clang uses. */
static const char *declared_in(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Die unit;
	size_t count;

	if (!dwarf_attr_integrate(function, DW_AT_decl_file, &attribute) ||
	    dwarf_formudata(&attribute, &index) ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, &count))
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

static void set_location(struct symbol *symbol, const char *source, uint32_t line)
{
	free(symbol->source);
	symbol->source = upmu_xstrdup(source);
	symbol->line = line;
}

static int locate_function(Dwarf_Die *function, void *binary)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
		struct symbol *symbol = start <= UINT32_MAX ? binary_find(binary, start) : NULL;
		const char *source = symbol ? declared_in(function) : NULL;
		int line = 0;

		if (!source)
			continue;
		dwarf_decl_line(function, &line);
		set_location(symbol, source, line);
		if (symbol->stub)
			set_location(symbol->stub, source, line);
	}
	return DWARF_CB_OK;
}

void binary_locate(struct binary *binary, bool all)
{
	Dwarf_Die *unit = NULL;
	Dwarf_Addr bias;

	if (!elf_file_intact(&binary->file))
		return;
	while ((unit = dwfl_module_nextcu(binary->file.module, unit, &bias))) {
		binary->has_dwarf = true;
		if (all || has_wanted(binary, unit))
			dwarf_getfuncs(unit, locate_function, binary, 0);
	}
	if (elf_file_intact(&binary->file))
		return;
	for (uint32_t i = 0; i < binary->count; i++)
		set_location(&binary->symbols[i], "", 0);
}

/* Finds the innermost inlined call that holds address, in scope or below it. */
static bool find_inlined(Dwarf_Die *scope, Dwarf_Addr address, Dwarf_Die *found, int depth)
{
	Dwarf_Die child;

	if (depth > 1000 || dwarf_child(scope, &child))
		return false;
	do {
		int tag = dwarf_tag(&child);
		bool holds = dwarf_haspc(&child, address) > 0;

		if ((holds || tag == DW_TAG_namespace) &&
		    find_inlined(&child, address, found, depth + 1))
			return true;
		if (holds && tag == DW_TAG_inlined_subroutine) {
			*found = child;
			return true;
		}
	} while (!dwarf_siblingof(&child, &child));
	return false;
}

/* GCC runs the exit hooks while it unwinds, so a call that is still open there was not left. */
enum prof_answer binary_left_inline(struct binary *binary, uint32_t inside, uint32_t address)
{
	Dwarf_Die *unit = NULL, call;
	Dwarf_Attribute producer;
	Dwarf_Addr bias;

	if (!binary || !elf_file_intact(&binary->file))
		return PROF_UNKNOWN;
	while ((unit = dwfl_module_nextcu(binary->file.module, unit, &bias))) {
		const char *compiler;

		if (dwarf_haspc(unit, inside) <= 0)
			continue;
		compiler = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &producer));
		if (compiler && !strncmp(compiler, "GNU ", 4))
			return PROF_NO;
		if (find_inlined(unit, inside, &call, 0))
			return dwarf_haspc(&call, address) > 0 ? PROF_NO : PROF_YES;
	}
	return PROF_UNKNOWN;
}
