// SPDX-License-Identifier: MIT
#include <string.h>

#include "hooked.h"

#define STUB_SIZE 16 /* of an entry in the procedure linkage table */

struct code_image {
	Elf *elf;
	bool x86;
	uint64_t hook; /* its address, if it is linked in */
	uint64_t slots[2]; /* where the loader puts that address, if not */
};

static const unsigned char *bytes_at(const struct code_image *image, uint64_t address,
				     uint64_t size)
{
	size_t file_size;
	const char *file = elf_rawfile(image->elf, &file_size);
	GElf_Phdr segment;

	for (int i = 0; file && gelf_getphdr(image->elf, i, &segment); i++) {
		uint64_t in = address - segment.p_vaddr, at = segment.p_offset + in;

		if (segment.p_type == PT_LOAD && in < segment.p_filesz && at < file_size &&
		    size <= file_size - at)
			return (const unsigned char *)file + at;
	}
	return NULL;
}

static void find_slots(struct code_image *image, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Scn *symbols = elf_getscn(image->elf, header->sh_link);
	GElf_Shdr table;
	GElf_Rela slot;
	GElf_Sym sym;

	for (int i = 0; gelf_getrela(elf_getdata(section, NULL), i, &slot); i++) {
		const char *name = NULL;

		if (gelf_getshdr(symbols, &table) &&
		    gelf_getsym(elf_getdata(symbols, NULL), GELF_R_SYM(slot.r_info), &sym))
			name = elf_strptr(image->elf, table.sh_link, sym.st_name);
		if (name && !strcmp(name, ENTRY_HOOK))
			image->slots[image->slots[0] ? 1 : 0] = slot.r_offset;
	}
}

static uint32_t word_at(const unsigned char *code)
{
	uint32_t word;

	memcpy(&word, code, sizeof(word));
	return word;
}

/* The target of a CALL or BL at code, or 0. */
static uint64_t direct_target(const struct code_image *image, const unsigned char *code,
			      uint64_t at)
{
	if (image->x86)
		return *code == 0xe8 ? at + 5 + (int32_t)word_at(code + 1) : 0;
	return word_at(code) >> 26 == 0x25 ? at + ((int32_t)(word_at(code) << 6) >> 4) : 0;
}

/* Whether code loads the hook's address. On arm64 the offset in the page has to be enough. */
static bool uses_slot(const struct code_image *image, const unsigned char *code, uint64_t at)
{
	for (int i = 0; i < 2 && image->slots[i]; i++) {
		if (image->x86 ? at + 4 + (int32_t)word_at(code) == image->slots[i] :
				 word_at(code) >> 10 == (0x3e5000 | (image->slots[i] & 0xfff) / 8))
			return true;
	}
	return false;
}

/* Bytes that only look like a call may add a function to the list, but never take one off. */
static bool reaches_hook(const struct code_image *image, uint64_t address, uint64_t size, bool stub)
{
	const unsigned char *code = bytes_at(image, address, size + 4);

	for (uint64_t i = 0; code && i < size; i += image->x86 ? 1 : 4) {
		uint64_t target = stub ? 0 : direct_target(image, code + i, address + i);

		if (uses_slot(image, code + i, address + i) ||
		    (target &&
		     (target == image->hook || reaches_hook(image, target, STUB_SIZE, true))))
			return true;
	}
	return false;
}

bool binary_find_hooked(struct binary *binary)
{
	struct code_image image = { .elf = elf_file_elf(&binary->file), .hook = binary->hook };
	bool any = false;
	GElf_Shdr section;
	GElf_Ehdr header;

	if (!gelf_getehdr(image.elf, &header))
		return false;
	image.x86 = header.e_machine == EM_X86_64;
	for (Elf_Scn *s = NULL; (s = elf_nextscn(image.elf, s));) {
		if (gelf_getshdr(s, &section) && section.sh_type == SHT_RELA)
			find_slots(&image, s, &section);
	}
	for (struct symbol *s = binary->symbols; s < binary->symbols + binary->count; s++) {
		if (!reaches_hook(&image, s->address, s->size, false))
			continue;
		any = s->hooked = true;
		if (s->stub)
			s->stub->hooked = true;
	}
	return any;
}
