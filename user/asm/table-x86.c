// SPDX-License-Identifier: MIT
/* The instructions of --table on x86-64. */
#include "lib/macros.h"
#include "table.h"

#ifdef __x86_64__
#define XMM "xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7 xmm8 xmm9 xmm10 xmm11 xmm12 "
#define INTEGERS "mov rax, 0x123456789abcdef1; mov r8, rax; mov rbx, 0x5555555555555555; mov cl, 5"
/* Just below 1, so that a chain of products, quotients or roots is never 1, infinite or denormal. */
#define FLOATS "mov eax, 0x3f7fffff; movd xmm15, eax; shufps xmm15, xmm15, 0"
#define DOUBLES "mov rax, 0x3fefffffffffffff; movq xmm15, rax"

static const struct asm_bank r64 = { "rax rdx rsi r8 r9 r10 r11 r14 r15 r12 ", INTEGERS };
static const struct asm_bank r32 = { "eax edx esi r8d r9d r10d r11d r14d r15d r12d ", INTEGERS };
static const struct asm_bank xmm = { XMM, "pcmpeqd xmm15, xmm15; psrlw xmm15, 13" };
static const struct asm_bank floats = { XMM, FLOATS };
static const struct asm_bank doubles = { XMM, DOUBLES };
static const struct asm_bank ymm = {
	"ymm1 ymm2 ymm3 ymm4 ymm5 ymm6 ymm7 ymm8 ymm9 ymm10 ymm11 ymm12 ",
	"mov dword ptr [rdi], 0x3f7fffff; vbroadcastss ymm15, [rdi]; vmovaps ymm14, ymm15"
};

/* Before it, lzcnt and tzcnt run as bsr and bsf. */
static bool has_bmi(void)
{
	return __builtin_cpu_supports("bmi");
}

const struct asm_instruction asm_instructions[] = {
	{ "add r64, r64", &r64, .text = "add @, rbx" },
	{ "sub r64, r64", &r64, .text = "sub @, rbx" },
	{ "and r64, r64", &r64, .text = "and @, rbx" },
	{ "or r64, r64", &r64, .text = "or @, rbx" },
	{ "xor r64, r64", &r64, .text = "xor @, rbx" },
	{ "adc r64, r64", &r64, .text = "adc @, rbx", .throughput = "clc; adc @, rbx" },
	{ "sbb r64, r64", &r64, .text = "sbb @, rbx", .throughput = "clc; sbb @, rbx" },
	{ "inc r64", &r64, .text = "inc @" },
	{ "neg r64", &r64, .text = "neg @" },
	{ "not r64", &r64, .text = "not @" },
	{ "bswap r64", &r64, .text = "bswap @" },
	{ "lea r64, [r64+r64]", &r64, .text = "lea @, [@+rbx]" },
	{ "lea r64, [r64+r64*4+imm]", &r64, .text = "lea @, [@+rbx*4+8]" },
	{ "movsx r64, r8", &r64, .text = "movsx @, al", .throughput = "movsx @, bl" },
	{ "cmovz r64, r64", &r64, .text = "cmovz @, rbx" },
	{ "shl r64, imm", &r64, .text = "shl @, 5" },
	{ "shr r64, imm", &r64, .text = "shr @, 5" },
	{ "sar r64, imm", &r64, .text = "sar @, 5" },
	{ "rol r64, imm", &r64, .text = "rol @, 5" },
	{ "shl r64, cl", &r64, .text = "shl @, cl" },
	{ "shld r64, r64, imm", &r64, .text = "shld @, rbx, 5" },
	{ "bts r64, imm", &r64, .text = "bts @, 5" },
	{ "imul r32, r32", &r32, .text = "imul @, ebx" },
	{ "imul r64, r64", &r64, .text = "imul @, rbx" },
	{ "imul r64, r64, imm", &r64, .text = "imul @, @, 77" },
	{ "mul r64", &r64, .text = "mul rbx", .throughput = "mov eax, ecx; mul rbx" },
	{ "div r32", &r32, .text = "div ebx", .throughput = "mov eax, r8d; xor edx, edx; div ebx",
	  .init = "mov ebx, 1; xor edx, edx" },
	{ "div r64", &r64, .text = "div rbx", .throughput = "mov rax, r8; xor edx, edx; div rbx",
	  .init = "mov ebx, 1; xor edx, edx" },
	{ "bsf r64, r64", &r64, .text = "bsf @, @", .throughput = "bsf @, rbx" },
	{ "popcnt r64, r64", &r64, .text = "popcnt @, @" },
	{ "lzcnt r64, r64", &r64, .text = "lzcnt @, @", .present = has_bmi },
	{ "tzcnt r64, r64", &r64, .text = "tzcnt @, @", .present = has_bmi },
	{ "andn r64, r64, r64", &r64, .text = "andn @, @, rbx" },
	{ "shlx r64, r64, r64", &r64, .text = "shlx @, @, rcx" },
	{ "pdep r64, r64, r64", &r64, .text = "pdep @, @, rbx" },
	{ "pext r64, r64, r64", &r64, .text = "pext @, @, rbx" },
	{ "crc32 r64, r64", &r64, .text = "crc32 @, rbx" },
	{ "mov r64, [r64]", &r64, .text = "mov @, [@]", .throughput = "mov @, [rdi]",
	  .init = "mov [rdi], rdi; mov rax, rdi" },

	{ "paddd xmm, xmm", &xmm, .text = "paddd @, xmm15" },
	{ "paddq xmm, xmm", &xmm, .text = "paddq @, xmm15" },
	{ "pand xmm, xmm", &xmm, .text = "pand @, xmm15" },
	{ "pcmpeqb xmm, xmm", &xmm, .text = "pcmpeqb @, xmm15" },
	{ "pminsd xmm, xmm", &xmm, .text = "pminsd @, xmm15" },
	{ "pmullw xmm, xmm", &xmm, .text = "pmullw @, xmm15" },
	{ "pmulld xmm, xmm", &xmm, .text = "pmulld @, xmm15" },
	{ "pmuludq xmm, xmm", &xmm, .text = "pmuludq @, xmm15" },
	{ "pmaddwd xmm, xmm", &xmm, .text = "pmaddwd @, xmm15" },
	{ "psadbw xmm, xmm", &xmm, .text = "psadbw @, xmm15" },
	{ "pshufb xmm, xmm", &xmm, .text = "pshufb @, xmm15" },
	{ "punpcklbw xmm, xmm", &xmm, .text = "punpcklbw @, xmm15" },
	{ "packuswb xmm, xmm", &xmm, .text = "packuswb @, xmm15" },
	{ "aesenc xmm, xmm", &xmm, .text = "aesenc @, xmm15" },
	{ "pslld xmm, imm", &xmm, .text = "pslld @, 5" },
	{ "pshufd xmm, xmm, imm", &xmm, .text = "pshufd @, @, 27" },
	{ "palignr xmm, xmm, imm", &xmm, .text = "palignr @, xmm15, 5" },
	{ "pclmulqdq xmm, xmm, imm", &xmm, .text = "pclmulqdq @, xmm15, 0" },
	{ "sha256rnds2 xmm, xmm", &xmm, .text = "sha256rnds2 @, xmm15" },

	{ "addss xmm, xmm", &floats, .text = "addss @, xmm15", .init = "movaps @, xmm15" },
	{ "mulss xmm, xmm", &floats, .text = "mulss @, xmm15", .init = "movaps @, xmm15" },
	{ "divss xmm, xmm", &floats, .text = "divss @, xmm15", .init = "movaps @, xmm15" },
	{ "addps xmm, xmm", &floats, .text = "addps @, xmm15", .init = "movaps @, xmm15" },
	{ "mulps xmm, xmm", &floats, .text = "mulps @, xmm15", .init = "movaps @, xmm15" },
	{ "maxps xmm, xmm", &floats, .text = "maxps @, xmm15", .init = "movaps @, xmm15" },
	{ "divps xmm, xmm", &floats, .text = "divps @, xmm15", .init = "movaps @, xmm15" },
	{ "sqrtps xmm, xmm", &floats, .text = "sqrtps @, @", .init = "movaps @, xmm15" },
	{ "cvtdq2ps xmm, xmm", &floats, .text = "cvtdq2ps @, @", .init = "movaps @, xmm15" },
	{ "addsd xmm, xmm", &doubles, .text = "addsd @, xmm15", .init = "movapd @, xmm15" },
	{ "mulsd xmm, xmm", &doubles, .text = "mulsd @, xmm15", .init = "movapd @, xmm15" },
	{ "divsd xmm, xmm", &doubles, .text = "divsd @, xmm15", .init = "movapd @, xmm15" },
	{ "sqrtsd xmm, xmm", &doubles, .text = "sqrtsd @, @", .init = "movapd @, xmm15" },
	{ "roundsd xmm, xmm, imm", &doubles, .text = "roundsd @, @, 0", .init = "movapd @, xmm15" },

	{ "vpaddd ymm, ymm, ymm", &ymm, .text = "vpaddd @, @, ymm15" },
	{ "vpmulld ymm, ymm, ymm", &ymm, .text = "vpmulld @, @, ymm15" },
	{ "vpshufb ymm, ymm, ymm", &ymm, .text = "vpshufb @, @, ymm15" },
	{ "vpsllvd ymm, ymm, ymm", &ymm, .text = "vpsllvd @, @, ymm15" },
	{ "vpermd ymm, ymm, ymm", &ymm, .text = "vpermd @, ymm15, @" },
	{ "vperm2i128 ymm, ymm, ymm, imm", &ymm, .text = "vperm2i128 @, @, ymm15, 1" },
	{ "vaddps ymm, ymm, ymm", &ymm, .text = "vaddps @, @, ymm15", .init = "vmovaps @, ymm15" },
	{ "vmulps ymm, ymm, ymm", &ymm, .text = "vmulps @, @, ymm15", .init = "vmovaps @, ymm15" },
	{ "vdivps ymm, ymm, ymm", &ymm, .text = "vdivps @, @, ymm15", .init = "vmovaps @, ymm15" },
	{ "vfmadd231ps ymm, ymm, ymm", &ymm, .text = "vfmadd231ps @, ymm14, ymm15",
	  .init = "vmovaps @, ymm15" },
};

const size_t asm_instruction_count = ARRAY_SIZE(asm_instructions);
#endif
