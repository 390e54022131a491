// SPDX-License-Identifier: MIT
/* The instructions of --table on arm64. */
#include "lib/macros.h"
#include "table.h"

#ifdef __aarch64__
/* Not 16 and 17, which pass through memory at the end of each loop. */
#define NUMBERS "2 3 4 5 6 7 8 9 10 11 12 13 14 15 19 20 21 22 23 24 "

static const struct asm_bank x = { NUMBERS, "mov x27, #0x5555555555555555; mov x26, #1" };
static const struct asm_bank vectors = { NUMBERS, "movi v31.16b, #7" };
/* Just below 1, so that a chain of products, quotients or roots is never 1, infinite or denormal. */
static const struct asm_bank floats = { NUMBERS, "mov w27, #0x3f7fffff; dup v31.4s, w27" };
static const struct asm_bank doubles = { NUMBERS, "mov x27, #0x3fefffffffffffff; fmov d31, x27" };

const struct asm_instruction asm_instructions[] = {
	{ "add x, x, x", &x, .text = "add x@, x@, x27" },
	{ "sub x, x, x", &x, .text = "sub x@, x@, x27" },
	{ "and x, x, x", &x, .text = "and x@, x@, x27" },
	{ "orr x, x, x", &x, .text = "orr x@, x@, x27" },
	{ "eor x, x, x", &x, .text = "eor x@, x@, x27" },
	{ "bic x, x, x", &x, .text = "bic x@, x@, x27" },
	{ "adc x, x, x", &x, .text = "adc x@, x@, x27" },
	{ "lsl x, x, x", &x, .text = "lsl x@, x@, x27" },
	{ "asr x, x, x", &x, .text = "asr x@, x@, x27" },
	{ "ror x, x, x", &x, .text = "ror x@, x@, x27" },
	{ "mul x, x, x", &x, .text = "mul x@, x@, x27" },
	{ "umulh x, x, x", &x, .text = "umulh x@, x@, x27" },
	{ "smulh x, x, x", &x, .text = "smulh x@, x@, x27" },
	{ "add x, x, x, lsl imm", &x, .text = "add x@, x27, x@, lsl #5" },
	{ "lsl x, x, imm", &x, .text = "lsl x@, x@, #5" },
	{ "ubfx x, x, imm, imm", &x, .text = "ubfx x@, x@, #3, #20" },
	{ "bfi x, x, imm, imm", &x, .text = "bfi x@, x27, #3, #20" },
	{ "extr x, x, x, imm", &x, .text = "extr x@, x@, x27, #5" },
	{ "sxtw x, w", &x, .text = "sxtw x@, w@" },
	{ "csel x, x, x, cond", &x, .text = "csel x@, x@, x27, eq" },
	{ "neg x, x", &x, .text = "neg x@, x@" },
	{ "clz x, x", &x, .text = "clz x@, x@" },
	{ "rbit x, x", &x, .text = "rbit x@, x@" },
	{ "rev x, x", &x, .text = "rev x@, x@" },
	{ "mul w, w, w", &x, .text = "mul w@, w@, w27" },
	{ "madd x, x, x, x", &x, .text = "madd x@, x@, x27, x27" },
	{ "umull x, w, w", &x, .text = "umull x@, w@, w27" },
	{ "udiv w, w, w", &x, .text = "udiv w@, w@, w26", .init = "mov x@, x27" },
	{ "udiv x, x, x", &x, .text = "udiv x@, x@, x26", .init = "mov x@, x27" },
	{ "sdiv x, x, x", &x, .text = "sdiv x@, x@, x26", .init = "mov x@, x27" },
	{ "crc32cx w, w, x", &x, .text = "crc32cx w@, w@, x27" },
	{ "ldr x, [x]", &x, .text = "ldr x@, [x@]", .throughput = "ldr x@, [x0]",
	  .init = "str x0, [x0]; mov x2, x0" },

	{ "fadd s, s, s", &floats, .text = "fadd s@, s@, s31", .init = "mov v@.16b, v31.16b" },
	{ "fmul s, s, s", &floats, .text = "fmul s@, s@, s31", .init = "mov v@.16b, v31.16b" },
	{ "fdiv s, s, s", &floats, .text = "fdiv s@, s@, s31", .init = "mov v@.16b, v31.16b" },
	{ "fmadd s, s, s, s", &floats, .text = "fmadd s@, s@, s31, s31",
	  .init = "mov v@.16b, v31.16b" },
	{ "fsqrt s, s", &floats, .text = "fsqrt s@, s@", .init = "mov v@.16b, v31.16b" },
	{ "fadd d, d, d", &doubles, .text = "fadd d@, d@, d31", .init = "mov v@.16b, v31.16b" },
	{ "fmul d, d, d", &doubles, .text = "fmul d@, d@, d31", .init = "mov v@.16b, v31.16b" },
	{ "fdiv d, d, d", &doubles, .text = "fdiv d@, d@, d31", .init = "mov v@.16b, v31.16b" },
	{ "fmadd d, d, d, d", &doubles, .text = "fmadd d@, d@, d31, d31",
	  .init = "mov v@.16b, v31.16b" },
	{ "fsqrt d, d", &doubles, .text = "fsqrt d@, d@", .init = "mov v@.16b, v31.16b" },
	{ "fabs d, d", &doubles, .text = "fabs d@, d@", .init = "mov v@.16b, v31.16b" },
	{ "frintn d, d", &doubles, .text = "frintn d@, d@", .init = "mov v@.16b, v31.16b" },
	{ "fadd v.4s, v.4s, v.4s", &floats, .text = "fadd v@.4s, v@.4s, v31.4s",
	  .init = "mov v@.16b, v31.16b" },
	{ "fmul v.4s, v.4s, v.4s", &floats, .text = "fmul v@.4s, v@.4s, v31.4s",
	  .init = "mov v@.16b, v31.16b" },
	{ "fmax v.4s, v.4s, v.4s", &floats, .text = "fmax v@.4s, v@.4s, v31.4s",
	  .init = "mov v@.16b, v31.16b" },
	{ "fdiv v.4s, v.4s, v.4s", &floats, .text = "fdiv v@.4s, v@.4s, v31.4s",
	  .init = "mov v@.16b, v31.16b" },
	{ "fmla v.4s, v.4s, v.4s", &floats, .text = "fmla v@.4s, v31.4s, v31.4s",
	  .init = "mov v@.16b, v31.16b" },
	{ "scvtf v.4s, v.4s", &floats, .text = "scvtf v@.4s, v@.4s",
	  .init = "mov v@.16b, v31.16b" },

	{ "add v.4s, v.4s, v.4s", &vectors, .text = "add v@.4s, v@.4s, v31.4s" },
	{ "eor v.16b, v.16b, v.16b", &vectors, .text = "eor v@.16b, v@.16b, v31.16b" },
	{ "cmeq v.16b, v.16b, v.16b", &vectors, .text = "cmeq v@.16b, v@.16b, v31.16b" },
	{ "umin v.4s, v.4s, v.4s", &vectors, .text = "umin v@.4s, v@.4s, v31.4s" },
	{ "addp v.4s, v.4s, v.4s", &vectors, .text = "addp v@.4s, v@.4s, v31.4s" },
	{ "mul v.4s, v.4s, v.4s", &vectors, .text = "mul v@.4s, v@.4s, v31.4s" },
	{ "zip1 v.16b, v.16b, v.16b", &vectors, .text = "zip1 v@.16b, v@.16b, v31.16b" },
	{ "umull v.2d, v.2s, v.2s", &vectors, .text = "umull v@.2d, v@.2s, v31.2s" },
	{ "shl v.4s, v.4s, imm", &vectors, .text = "shl v@.4s, v@.4s, #5" },
	{ "cnt v.16b, v.16b", &vectors, .text = "cnt v@.16b, v@.16b" },
	{ "addv s, v.4s", &vectors, .text = "addv s@, v@.4s" },
	{ "ext v.16b, v.16b, v.16b, imm", &vectors, .text = "ext v@.16b, v@.16b, v31.16b, #5" },
	{ "tbl v.16b, {v.16b}, v.16b", &vectors, .text = "tbl v@.16b, {v31.16b}, v@.16b" },
	{ "udot v.4s, v.16b, v.16b", &vectors, .text = "udot v@.4s, v@.16b, v31.16b" },
	{ "aese v.16b, v.16b", &vectors, .text = "aese v@.16b, v31.16b" },
	{ "aesmc v.16b, v.16b", &vectors, .text = "aesmc v@.16b, v@.16b" },
	{ "pmull v.1q, v.1d, v.1d", &vectors, .text = "pmull v@.1q, v@.1d, v31.1d" },
	{ "sha256h q, q, v.4s", &vectors, .text = "sha256h q@, q30, v31.4s" },
};

const size_t asm_instruction_count = ARRAY_SIZE(asm_instructions);
#endif
