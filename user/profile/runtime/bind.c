// SPDX-License-Identifier: MIT
/* Reads and changes how the loader has bound an object's symbols. Nothing here takes a lock. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bind.h"
#include "object.h"

/* A walk over the relocations that name a symbol. */
struct references {
	const struct object *object;
	const ElfW(Rela) * next, *end;
	bool in_plt; /* those of the procedure linkage table come last */
	ElfW(Sym) * symbols;
	const char *names;

	/* The current one. */
	const ElfW(Sym) * symbol;
	const char *name;
	uintptr_t *slot;
};

const struct binding *upmu_prof_hooks;

static uintptr_t dynamic_value(const struct object *object, ElfW(Sxword) tag)
{
	const ElfW(Phdr) *segment = upmu_prof_segment(object, PT_DYNAMIC, 0);
	const ElfW(Dyn) * entry;

	if (!segment)
		return 0;
	entry = (const void *)(object->bias + segment->p_vaddr);
	while (entry->d_tag != DT_NULL && entry->d_tag != tag)
		entry++;
	return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The loader has added the bias, unless the dynamic section is read-only. */
static void *dynamic_table(const struct object *object, ElfW(Sxword) tag)
{
	uintptr_t address = dynamic_value(object, tag);

	return (void *)(address < object->start ? address + object->bias : address);
}

static struct references references_of(const struct object *object, bool plt_only)
{
	struct references walk = { .object = object,
				   .in_plt = plt_only,
				   .symbols = dynamic_table(object, DT_SYMTAB),
				   .names = dynamic_table(object, DT_STRTAB) };
	uintptr_t table = (uintptr_t)dynamic_table(object, plt_only ? DT_JMPREL : DT_RELA);

	walk.end =
		(const void *)(table + dynamic_value(object, plt_only ? DT_PLTRELSZ : DT_RELASZ));
	if (!plt_only)
		table += dynamic_value(object, DT_RELACOUNT) * sizeof(ElfW(Rela));
	walk.next = (const void *)table;
	return walk;
}

static bool next_reference(struct references *walk)
{
	for (;;) {
		const ElfW(Rela) * entry;

		if (walk->next >= walk->end && !walk->in_plt)
			*walk = references_of(walk->object, true);
		if (!walk->next || !walk->symbols || walk->next >= walk->end)
			return false;
		entry = walk->next++;
		/* Data may hold an address at any byte, but a slot is aligned. */
		if (!ELF64_R_SYM(entry->r_info) || entry->r_offset % sizeof(uintptr_t))
			continue;
		walk->symbol = &walk->symbols[ELF64_R_SYM(entry->r_info)];
		walk->name = walk->names + walk->symbol->st_name;
		walk->slot = (uintptr_t *)(walk->object->bias + entry->r_offset);
		return true;
	}
}

static uintptr_t binding_for(const struct binding *binding, const struct references *walk)
{
	if (walk->symbol->st_shndx != SHN_UNDEF)
		return 0;
	while (binding->name && strcmp(binding->name, walk->name) != 0)
		binding++;
	return (uintptr_t)binding->function;
}

void upmu_prof_bind_lazy_hooks(const struct object *object)
{
	for (struct references walk = references_of(object, true); next_reference(&walk);) {
		uintptr_t hook = binding_for(upmu_prof_hooks, &walk);

		/* Only an unbound slot, which is writable, leads back into its own object. */
		if (hook && object_holds(object, *walk.slot))
			__atomic_store_n(walk.slot, hook, __ATOMIC_RELAXED);
	}
}

/* The loader takes writing from the whole pages of PT_GNU_RELRO, once it has relocated them. */
static int protection_of(const struct object *object, uintptr_t address)
{
	uint32_t flags = upmu_prof_segment(object, PT_LOAD, address)->p_flags;
	const ElfW(Phdr) *relro = upmu_prof_segment(object, PT_GNU_RELRO, address);
	int protection = PROT_READ;

	if (relro &&
	    (address | (getpagesize() - 1)) < object->bias + relro->p_vaddr + relro->p_memsz)
		return PROT_READ;
	if (flags & PF_W)
		protection |= PROT_WRITE;
	if (flags & PF_X)
		protection |= PROT_EXEC;
	return protection;
}

/* Other threads may be running code in the page, so it loses no permission meanwhile. */
static int overwrite_word(const struct object *object, uintptr_t *word, uintptr_t value)
{
	void *page = (void *)((uintptr_t)word & -(uintptr_t)getpagesize());
	int protection = protection_of(object, (uintptr_t)word), error = 0;
	struct saved_signals signals;

	if (*word == value)
		return 0;
	upmu_prof_block_signals(&signals);
	upmu_prof_lock();
	if (mprotect(page, getpagesize(), protection | PROT_WRITE)) {
		error = -errno;
	} else {
		__atomic_store_n(word, value, __ATOMIC_RELAXED);
		mprotect(page, getpagesize(), protection);
	}
	upmu_prof_unlock();
	upmu_prof_restore_signals(&signals);
	return error;
}

int upmu_prof_rebind(const struct object *object, const struct binding *bindings)
{
	int changed = 0;

	for (struct references walk = references_of(object, false); next_reference(&walk);) {
		uintptr_t function = binding_for(bindings, &walk);

		if (function && *walk.slot != function) {
			overwrite_word(object, walk.slot, function);
			changed++;
		}
	}
	return changed;
}

uintptr_t upmu_prof_imported(const struct object *object, const char *name)
{
	for (struct references walk = references_of(object, false); next_reference(&walk);) {
		if (!strcmp(walk.name, name))
			return *walk.slot;
	}
	return 0;
}

/*
 * The object's next definition of name after the one given, or its first. It has one for each
 * version. DT_GNU_HASH holds four sizes, a Bloom filter, the buckets, and a word for each symbol
 * whose lowest bit ends its bucket.
 */
static ElfW(Sym) *
	next_definition(const struct object *object, const char *name, const ElfW(Sym) * after)
{
	const uint32_t *table = dynamic_table(object, DT_GNU_HASH), *buckets;
	const char *names = dynamic_table(object, DT_STRTAB);
	ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
	uint32_t hash = 5381;

	if (!dynamic_value(object, DT_GNU_HASH) || !table[0])
		return NULL;
	for (const char *c = name; *c; c++)
		hash = hash * 33 + (unsigned char)*c;
	buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof(*table));
	for (uint32_t i = buckets[hash % table[0]]; i; i++) {
		if ((!after || symbols + i > after) && symbols[i].st_shndx != SHN_UNDEF &&
		    !strcmp(names + symbols[i].st_name, name))
			return symbols + i;
		if (buckets[table[0] + i - table[1]] & 1)
			break;
	}
	return NULL;
}

uintptr_t upmu_prof_exported(const struct object *object, const char *name)
{
	const ElfW(Sym) *symbol = next_definition(object, name, NULL);

	return symbol ? object->bias + symbol->st_value : 0;
}

int upmu_prof_redefine(const struct object *object, const struct binding *bindings)
{
	for (const struct binding *binding = bindings; binding->name; binding++) {
		ElfW(Sym) *symbol = NULL;

		while ((symbol = next_definition(object, binding->name, symbol))) {
			int error = overwrite_word(object, &symbol->st_value,
						   (uintptr_t)binding->function - object->bias);

			if (error)
				return error;
		}
	}
	return 0;
}

uintptr_t upmu_prof_true_function(const struct object *object, uintptr_t function, uintptr_t key)
{
	for (struct references walk = references_of(object, false); next_reference(&walk);) {
		uintptr_t start = object->bias + walk.symbol->st_value;

		if (key - start < walk.symbol->st_size && *walk.slot == function)
			return start;
	}
	return function;
}
