// SPDX-License-Identifier: MIT
/*
 * The loader binds each of an object's hooks at its first call, and some function would pay
 * hundreds of instructions for that. So the first binds the rest, while the clock stands still.
 */
#include <link.h>
#include <string.h>

#include "runtime.h"

static uintptr_t hook_named(const char *name)
{
	if (!strcmp(name, "__cyg_profile_func_enter"))
		return (uintptr_t)upmu_prof_enter;
	if (!strcmp(name, "__cyg_profile_func_exit"))
		return (uintptr_t)upmu_prof_exit;
	if (!strcmp(name, "upmu_zone_begin"))
		return (uintptr_t)upmu_prof_zone_begin;
	return strcmp(name, "upmu_zone_end") ? 0 : (uintptr_t)upmu_prof_zone_end;
}

static uintptr_t dynamic_value(const ElfW(Dyn) * entry, ElfW(Sxword) tag)
{
	while (entry->d_tag != DT_NULL && entry->d_tag != tag)
		entry++;
	return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The loader has added the bias, unless the dynamic section is read-only. */
static const void *dynamic_table(const struct mapping *mapping, const ElfW(Dyn) * dynamic,
				 ElfW(Sxword) tag)
{
	uintptr_t address = dynamic_value(dynamic, tag);

	return (const void *)(address < mapping->start ? address + mapping->bias : address);
}

void upmu_prof_bind_hooks(const struct mapping *mapping, const void *dynamic)
{
	const ElfW(Rela) *slots = dynamic_table(mapping, dynamic, DT_JMPREL);
	const ElfW(Sym) *symbols = dynamic_table(mapping, dynamic, DT_SYMTAB);
	const char *names = dynamic_table(mapping, dynamic, DT_STRTAB);
	size_t count = dynamic_value(dynamic, DT_PLTRELSZ) / sizeof(*slots);

	for (size_t i = 0; i < count; i++) {
		const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(slots[i].r_info)];
		uintptr_t *slot = (uintptr_t *)(mapping->bias + slots[i].r_offset);
		uintptr_t hook = hook_named(names + symbol->st_name);

		/* Only an unbound slot, which is writable, leads back into its own object. */
		if (hook && symbol->st_shndx == SHN_UNDEF && *slot >= mapping->start &&
		    *slot < mapping->end)
			__atomic_store_n(slot, hook, __ATOMIC_RELAXED);
	}
}
