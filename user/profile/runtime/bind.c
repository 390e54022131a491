// SPDX-License-Identifier: MIT
/*
 * The loader binds each of an object's hooks at its first call, and some function would pay
 * hundreds of instructions for that. So the first binds the rest, while the clock stands still.
 */
#include <link.h>
#include <string.h>

#include "bind.h"

const struct hook_binding *upmu_prof_hooks;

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
		const struct hook_binding *hook = upmu_prof_hooks;

		while (hook->name && strcmp(hook->name, names + symbol->st_name) != 0)
			hook++;
		/* Only an unbound slot, which is writable, leads back into its own object. */
		if (hook->name && symbol->st_shndx == SHN_UNDEF && mapping_holds(mapping, *slot))
			__atomic_store_n(slot, (uintptr_t)hook->function, __ATOMIC_RELAXED);
	}
}
