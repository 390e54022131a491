// SPDX-License-Identifier: MIT
#include <errno.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "util/infile.h"
#include "code.h"
#include "lib/error.h"

/* Far above ASM_MAX_CODE, so that a program given by mistake is told from a long snippet. */
#define MOST_OBJECT (64UL << 20)

#ifdef __x86_64__
#define MACHINE EM_X86_64
#define INSTRUCTION_UNIT 1
#else
#define MACHINE EM_AARCH64
#define INSTRUCTION_UNIT 4
#endif

static int check_size(size_t size, const char *what)
{
	if (size > ASM_MAX_CODE)
		return upmu_fail(E2BIG, "%s is longer than %d bytes; shorten it", what,
				 ASM_MAX_CODE);
	if (size % INSTRUCTION_UNIT)
		return upmu_fail(EINVAL,
				 "%s has %zu bytes; give whole instructions, of %d bytes each",
				 what, size, INSTRUCTION_UNIT);
	return 0;
}

/* Names the symbol of the section's first relocation, if it has one. */
static int refuse_relocation(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, const char *what)
{
	Elf_Scn *symbols = elf_getscn(elf, header->sh_link);
	GElf_Shdr symbols_header;
	GElf_Rela relocation;
	GElf_Sym symbol;
	const char *name = NULL;

	if (gelf_getrela(elf_getdata(section, NULL), 0, &relocation) &&
	    gelf_getshdr(symbols, &symbols_header) &&
	    gelf_getsym(elf_getdata(symbols, NULL), GELF_R_SYM(relocation.r_info), &symbol) &&
	    symbol.st_shndx == SHN_UNDEF && symbol.st_name)
		name = elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
	if (name)
		return upmu_fail(
			EINVAL,
			"%s uses '%s', which is no register and none of its labels; correct the name, since nothing is linked",
			what, name);
	return upmu_fail(
		EINVAL,
		"%s needs an address that only a linker could fill in; use the scratch buffer, or a local label relative to the program counter",
		what);
}

static int take_section(struct asm_code *code, Elf *elf, Elf_Scn *section, const char *what)
{
	const char *name = NULL;
	GElf_Shdr header;
	Elf_Data *data;
	size_t names;
	int err;

	if (gelf_getshdr(section, &header) && !elf_getshdrstrndx(elf, &names))
		name = elf_strptr(elf, names, header.sh_name);
	if (!name || !header.sh_size)
		return 0;
	if (!strcmp(name, ".rela.text"))
		return refuse_relocation(elf, section, &header, what);
	/* Assemblers add symbols, notes and unwind tables of their own accord. */
	if ((!(header.sh_flags & SHF_ALLOC) && header.sh_type != SHT_PROGBITS) ||
	    header.sh_type == SHT_NOTE || !strcmp(name, ".eh_frame") || !strcmp(name, ".comment") ||
	    !strncmp(name, ".debug", 6))
		return 0;
	if (strcmp(name, ".text") != 0)
		return upmu_fail(
			EINVAL,
			"%s puts bytes in the section %s, but only .text is loaded; keep data in the scratch buffer",
			what, name);
	err = check_size(header.sh_size, what);
	data = elf_getdata(section, NULL);
	if (!err && data && data->d_buf && data->d_size == header.sh_size) {
		memcpy(code->bytes, data->d_buf, data->d_size);
		code->size = data->d_size;
		code->alignment = header.sh_addralign;
	}
	return err;
}

int asm_code_from_object(struct asm_code *code, int fd, const char *what)
{
	Elf_Scn *section = NULL;
	GElf_Ehdr header;
	int err = 0;
	Elf *elf;

	code->size = 0;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!gelf_getehdr(elf, &header) || header.e_machine != MACHINE)
		err = upmu_fail(ENOEXEC,
				"the assembler made no " ASM_ARCHITECTURE
				" ELF object; name GNU as for this machine with --assembler");
	while (!err && (section = elf_nextscn(elf, section)))
		err = take_section(code, elf, section, what);
	elf_end(elf);
	return err;
}

int asm_code_read(struct asm_code *code, const char *path, const char *what)
{
	struct upmu_infile file;
	int err = upmu_infile_read(&file, path, MOST_OBJECT, "");

	if (err == -EFBIG)
		return check_size(SIZE_MAX, what);
	if (err)
		return upmu_fail(-err, "cannot read %s from %s (%s); check the path", what, path,
				 strerror(-err));
	if (!strncmp(file.data, ELFMAG, SELFMAG))
		err = upmu_fail(
			ENOEXEC,
			"%s is an ELF file, not raw machine code; convert it with 'objcopy -O binary -j .text'",
			path);
	else
		err = check_size(file.size, what);
	if (!err) {
		memcpy(code->bytes, file.data, file.size);
		code->size = file.size;
	}
	free(file.data);
	return err;
}
