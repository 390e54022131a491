// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/macros.h"
#include "symbols.h"

static const Dwfl_Callbacks callbacks = {
	.find_elf = dwfl_build_id_find_elf,
	.find_debuginfo = dwfl_standard_find_debuginfo,
	.section_address = dwfl_offline_section_address,
};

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

/* A program may hold the address of a library's function, as an undefined symbol with a value. */
static void read_symbols(struct binary *binary)
{
	int total = dwfl_module_getsymtab(binary->module);
	const char *source = "";
	uint32_t count = 0;

	binary->symbols = upmu_xcalloc(total > 0 ? total : 0, sizeof(struct symbol));
	for (int i = 1; i < total; i++) {
		GElf_Addr address;
		GElf_Word section;
		GElf_Sym sym;
		const char *name = dwfl_module_getsym_info(binary->module, i, &sym, &address,
							   &section, NULL, NULL);
		bool local = name && GELF_ST_BIND(sym.st_info) == STB_LOCAL;

		if (!name)
			continue;
		if (!strcmp(name, ENTRY_HOOK) && section != SHN_UNDEF)
			binary->hook = address;
		if (GELF_ST_TYPE(sym.st_info) == STT_FILE)
			source = name;
		if (GELF_ST_TYPE(sym.st_info) == STT_FUNC && sym.st_value && *name)
			binary->symbols[count++] = (struct symbol){
				.address = address,
				.name = name,
				.source = local ? source : "",
				.rank = symbol_rank(name, GELF_ST_BIND(sym.st_info)),
				.size = section != SHN_UNDEF ? sym.st_size : 0,
			};
	}
	qsort(binary->symbols, count, sizeof(struct symbol), by_address);
	for (uint32_t i = 0; i < count; i++) {
		if (!i || binary->symbols[i].address != binary->symbols[binary->count - 1].address)
			binary->symbols[binary->count++] = binary->symbols[i];
	}
}

static bool is_expected(struct binary *binary, const struct stat *st,
			const struct prof_module *expected)
{
	const unsigned char *id;
	GElf_Addr address;
	int size;

	if (!expected->id_size)
		return (uint64_t)st->st_size == expected->file_size &&
		       st->st_mtim.tv_sec * 1000000000ULL + st->st_mtim.tv_nsec ==
			       expected->file_time;
	size = dwfl_module_build_id(binary->module, &id, &address);
	return size >= (int)expected->id_size && !memcmp(id, expected->id, expected->id_size);
}

struct binary *binary_open(const char *path, const struct prof_module *expected)
{
	struct binary *binary;
	struct stat st;
	int fd = -1;

	if (!stat(path, &st) && S_ISREG(st.st_mode))
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return NULL;
	/* Otherwise libdw would ask servers for debugging information. */
	unsetenv("DEBUGINFOD_URLS");
	binary = upmu_xcalloc(1, sizeof(*binary));
	binary->session = upmu_xalloc_check(dwfl_begin(&callbacks));
	binary->module = dwfl_report_elf(binary->session, path, path, fd, 0, true);
	dwfl_report_end(binary->session, NULL, NULL);
	if (!binary->module)
		close(fd);
	if (!binary->module || (expected && !is_expected(binary, &st, expected))) {
		binary_close(binary);
		return NULL;
	}
	read_symbols(binary);
	return binary;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	dwfl_end(binary->session);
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
			if (binary->symbols[i].wanted)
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

static int locate_function(Dwarf_Die *function, void *binary)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
		struct symbol *symbol = start <= UINT32_MAX ? binary_find(binary, start) : NULL;
		int line;

		if (!symbol)
			continue;
		symbol->source = declared_in(function) ?: symbol->source;
		if (!dwarf_decl_line(function, &line))
			symbol->line = line;
	}
	return DWARF_CB_OK;
}

void binary_locate(struct binary *binary, bool all)
{
	Dwarf_Die *unit = NULL;
	Dwarf_Addr bias;

	while ((unit = dwfl_module_nextcu(binary->module, unit, &bias))) {
		binary->has_dwarf = true;
		if (all || has_wanted(binary, unit))
			dwarf_getfuncs(unit, locate_function, binary, 0);
	}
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

	while (binary && (unit = dwfl_module_nextcu(binary->module, unit, &bias))) {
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
