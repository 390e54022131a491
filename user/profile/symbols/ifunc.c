// SPDX-License-Identifier: MIT
#include <stdbool.h>
#include <sys/param.h>

#include "ifunc.h"

#define STUB_ALIGN 8
#define STUB_READ 12 /* the most bytes that are decoded */

#define X86_ENDBR64 0xfa1e0ff3
#define X86_BND 0xf2
#define ARM64_BTI_C 0xd503245f

/* Returns where "[endbr64] [bnd] jmp *SLOT(%rip)" reads its target, or 0 for other code. */
static uint64_t x86_stub_slot(const unsigned char *code, uint64_t address)
{
	size_t at = 0;
	int32_t offset;

	if (!memcmp(code, &(uint32_t){ X86_ENDBR64 }, 4))
		at += 4;
	if (code[at] == X86_BND)
		at++;
	if (code[at] != 0xff || code[at + 1] != 0x25)
		return 0;
	memcpy(&offset, code + at + 2, sizeof(offset));
	return address + at + 6 + offset;
}

/* The same for "[bti c] adrp x16, SLOT; ldr x17, [x16, :lo12:SLOT]". */
static uint64_t arm64_stub_slot(const unsigned char *code, uint64_t address)
{
	uint32_t words[3], *word = words;
	int32_t pages;

	memcpy(words, code, sizeof(words));
	if (*word == ARM64_BTI_C) {
		word++;
		address += sizeof(*word);
	}
	if ((word[0] & 0x9f00001f) != 0x90000010 || (word[1] & 0xffc003ff) != 0xf9400211)
		return 0;
	/* Bits 23 to 5 are the signed upper part, and bits 30 and 29 the lower. */
	pages = ((int32_t)(word[0] << 8) >> 13) * 4 + (int32_t)(word[0] >> 29 & 3);
	return (address & ~0xfffULL) + pages * 4096LL + (word[1] >> 10 & 0xfff) * 8ULL;
}

/* Maps the slots that the loader fills by calling one of the binary's resolvers to that resolver. */
static void find_resolved_slots(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, bool x86,
				struct upmu_map *slots)
{
	Elf_Data *symbols = elf_getdata(elf_getscn(elf, header->sh_link), NULL);
	GElf_Rela slot;
	GElf_Sym sym;

	for (int i = 0; gelf_getrela(elf_getdata(section, NULL), i, &slot); i++) {
		if (GELF_R_TYPE(slot.r_info) == (x86 ? R_X86_64_IRELATIVE : R_AARCH64_IRELATIVE))
			*upmu_map_at_number(slots, slot.r_offset) = slot.r_addend;
		else if (gelf_getsym(symbols, GELF_R_SYM(slot.r_info), &sym) &&
			 GELF_ST_TYPE(sym.st_info) == STT_GNU_IFUNC && sym.st_shndx != SHN_UNDEF)
			*upmu_map_at_number(slots, slot.r_offset) = sym.st_value;
	}
}

static void scan_stubs(const Elf_Data *data, uint64_t start, bool x86, const struct upmu_map *slots,
		       struct upmu_map *stubs)
{
	for (size_t at = 0; data && data->d_buf && at < data->d_size; at += STUB_ALIGN) {
		unsigned char code[STUB_READ] = { 0 };
		uint32_t resolver;
		uint64_t slot;

		memcpy(code, (const char *)data->d_buf + at, MIN(sizeof(code), data->d_size - at));
		slot = x86 ? x86_stub_slot(code, start + at) : arm64_stub_slot(code, start + at);
		resolver = upmu_map_get(slots, &slot, sizeof(slot));
		if (resolver != UPMU_MAP_NONE)
			*upmu_map_at_number(stubs, resolver) = start + at;
	}
}

void ifunc_find_stubs(Elf *elf, struct upmu_map *stubs)
{
	struct upmu_map slots = { 0 };
	GElf_Shdr section;
	GElf_Ehdr header;
	size_t names;
	bool x86;

	if (!gelf_getehdr(elf, &header) || elf_getshdrstrndx(elf, &names))
		return;
	x86 = header.e_machine == EM_X86_64;
	for (Elf_Scn *s = NULL; (s = elf_nextscn(elf, s));) {
		if (gelf_getshdr(s, &section) && section.sh_type == SHT_RELA)
			find_resolved_slots(elf, s, &section, x86, &slots);
	}
	/* Linkers put stubs in .plt, .plt.sec, .plt.got and .iplt. */
	for (Elf_Scn *s = NULL; slots.count && (s = elf_nextscn(elf, s));) {
		if (gelf_getshdr(s, &section) && (section.sh_flags & SHF_EXECINSTR) &&
		    strstr(elf_strptr(elf, names, section.sh_name) ?: "", "plt"))
			scan_stubs(elf_getdata(s, NULL), section.sh_addr, x86, &slots, stubs);
	}
	upmu_map_free(&slots);
}
