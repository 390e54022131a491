// SPDX-License-Identifier: MIT
/*
 * People write NASM, MASM and C from habit. GNU as refuses most of that; these are the cases that it
 * accepts. A guess at what was meant could be wrong too, so each is refused with its cure.
 */
#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

#include "dialect.h"
#include "lib/error.h"
#include "lib/macros.h"

/* On their own these are numbers to GNU as: "qword [rdi]" is [rdi + 8]. */
#define SIZES "byte word dword fword qword mmword tbyte oword xmmword ymmword zmmword near far "
#define NASM_SIZES "tword yword zword "
#define PREFIXES "lock rep repe repz repne repnz xacquire xrelease notrack bnd data16 addr32 "
#define DEEPEST 16

/* A word, or else one mark; a shift is one too. A comment, a string or a newline counts as a mark. */
struct asm_token {
	const char *start;
	int length;
};

/* Binary operators, by how tightly C and NASM bind them. GNU as has 3 levels: * <<, & ^ |, and +. */
enum operator_rank {
	OP_PRODUCT = 1 << 0,
	OP_SUM = 1 << 1,
	OP_SHIFT = 1 << 2,
	OP_AND = 1 << 3,
	OP_XOR = 1 << 4,
	OP_OR = 1 << 5,
};

struct asm_scanner {
	const char *what;
	enum asm_syntax syntax;
	struct asm_token last, token, next; /* but for block comments */
	unsigned int operators[DEEPEST]; /* seen in this operand, for each open parenthesis */
	int depth;
	int words; /* before the token in its statement; the first is the mnemonic */
	bool one_line, has_pool;
};

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '.' || c == '\\' || c & 0x80;
}

/* The token before a statement. */
static bool is_separator(struct asm_token token)
{
	return !token.length || strchr(";\n:", *token.start);
}

static bool starts_comment(const char *text, struct asm_token before, enum asm_syntax syntax)
{
	if (syntax == ASM_SYNTAX_ARM64)
		return !strncmp(text, "//", 2) || (*text == '#' && is_separator(before));
	return *text == '#' || (*text == '/' && is_separator(before));
}

static const char *skip_string(const char *text)
{
	for (text++; *text && *text != '"'; text++) {
		if (*text == '\\' && text[1])
			text++;
	}
	return *text ? text + 1 : text;
}

/* Its length is 0 at the end of the text. */
static struct asm_token token_after(struct asm_token before, enum asm_syntax syntax)
{
	const char *start = before.start + before.length, *end;

	for (start += strspn(start, " \t\r"); !strncmp(start, "/*", 2);
	     start += strspn(start, " \t\r")) {
		end = strstr(start + 2, "*/");
		start = end ? end + 2 : strchr(start, '\0');
	}
	end = *start ? start + 1 : start;
	if (starts_comment(start, before, syntax)) {
		end = strchrnul(start, '\n');
	} else if (*start == '"') {
		end = skip_string(start);
	} else if (*start == '\'' && start[1]) {
		end += start[2] == '\'' ? 2 : 1;
	} else if (!strncmp(start, "<<", 2) || !strncmp(start, ">>", 2)) {
		end++;
	} else if (is_word_character(*start)) {
		while (is_word_character(*end))
			end++;
	}
	return (struct asm_token){ start, (int)(end - start) };
}

/* @words has a space after each. */
static bool is_one_of(struct asm_token token, const char *words)
{
	for (; *words; words = strchr(words, ' ') + 1) {
		if ((int)strcspn(words, " ") == token.length &&
		    !strncasecmp(words, token.start, token.length))
			return true;
	}
	return false;
}

enum asm_syntax asm_guess_syntax(const char *text)
{
	struct asm_token token = { text, 0 };

	while ((token = token_after(token, ASM_SYNTAX_INTEL)).length) {
		unsigned char after = token.start[1];

		if ((*token.start == '%' && isalpha(after)) ||
		    (*token.start == '$' && isdigit(after)))
			return ASM_SYNTAX_ATT;
	}
	return ASM_SYNTAX_INTEL;
}

/* The token's rank as a binary operator, or 0. */
static unsigned int operator_of(const struct asm_scanner *s)
{
	static const struct {
		const char *words;
		enum operator_rank rank;
	} operators[] = {
		{ "* / % mod ", OP_PRODUCT }, { "+ - ", OP_SUM },   { "<< >> shl shr ", OP_SHIFT },
		{ "& and ", OP_AND },	      { "^ xor ", OP_XOR }, { "| or ", OP_OR },
	};
	bool binary =
		s->words > 1 && (is_word_character(*s->last.start) || strchr(")'", *s->last.start));

	for (size_t i = 0; binary && i < ARRAY_SIZE(operators); i++) {
		if (is_one_of(s->token, operators[i].words))
			return operators[i].rank;
	}
	return 0;
}

/* The operators to the left of this one with which the two orders can give different values. */
static unsigned int rivals_of(unsigned int rank)
{
	switch (rank) {
	case OP_PRODUCT:
		return OP_SHIFT;
	case OP_SUM:
		return OP_SHIFT | OP_AND | OP_XOR | OP_OR;
	case OP_AND:
		return OP_SUM | OP_XOR | OP_OR;
	case OP_XOR:
		return OP_SUM | OP_OR;
	case OP_SHIFT:
	case OP_OR:
		return OP_SUM;
	default:
		return 0;
	}
}

static int check_precedence(struct asm_scanner *s)
{
	unsigned int *seen = &s->operators[s->depth], rank = operator_of(s);

	if (*seen & rivals_of(rank))
		return upmu_fail(
			EINVAL,
			"%s mixes '%.*s' with an operator that GNU as ranks otherwise than C and NASM do; add parentheses",
			s->what, s->token.length, s->token.start);
	*seen |= rank;
	if (strchr("([", *s->token.start) && s->depth < DEEPEST - 1)
		s->operators[++s->depth] = 0;
	else if (strchr(")]", *s->token.start) && s->depth)
		s->depth--;
	else if (*s->token.start == ',' || is_separator(s->token))
		*seen = 0;
	return 0;
}

static int check_intel(struct asm_scanner *s)
{
	const struct asm_token word = s->token;
	int zeros = (int)strspn(word.start, "0");

	if (is_one_of(word, NASM_SIZES) ||
	    (is_one_of(word, SIZES) && !is_one_of(s->next, "ptr bcst ")))
		return upmu_fail(
			EINVAL,
			"%s has a bare '%.*s', as in NASM, which GNU as does not take for a size; write a size with 'ptr' after it, as in 'qword ptr [rdi]', or leave it out",
			s->what, word.length, word.start);
	if (zeros && word.length > zeros + 1 && (int)strspn(word.start, "01234567") == word.length)
		return upmu_fail(
			EINVAL,
			"%s has %.*s, which is octal to GNU as and decimal to NASM and MASM; drop the leading zero, or write it with 0x",
			s->what, word.length, word.start);
	return check_precedence(s);
}

static bool ends_text(struct asm_token token, enum asm_syntax syntax)
{
	struct asm_token before;

	do {
		before = token;
		token = token_after(before, syntax);
	} while (token.length &&
		 (is_separator(token) || starts_comment(token.start, before, syntax)));
	return !token.length;
}

static int check_token(struct asm_scanner *s)
{
	const struct asm_token word = s->token;

	if (s->one_line && starts_comment(word.start, s->last, s->syntax) &&
	    memchr(word.start, ';', word.length))
		return upmu_fail(
			EINVAL,
			"%s has a ';' in a comment, which runs on to the end of the line; write the comment between /* and */",
			s->what);
	if (s->syntax == ASM_SYNTAX_ARM64) {
		if (*word.start == '=' && is_one_of(s->last, ", ") && !s->has_pool)
			return upmu_fail(
				EINVAL,
				"%s loads a constant with '=', whose bytes would follow the code and be run; build it with mov and movk, or branch over a .ltorg",
				s->what);
		return 0;
	}
	if (is_one_of(word, ".code16 .code16gcc .code32 "))
		return upmu_fail(EINVAL, "%s has %.*s, but would run in 64-bit mode; remove it",
				 s->what, word.length, word.start);
	if (is_one_of(word, PREFIXES) && is_separator(s->last) && !is_one_of(s->next, ": ") &&
	    ends_text(word, s->syntax))
		return upmu_fail(
			EINVAL,
			"%s ends in the prefix '%.*s', which would join whatever comes next; put an instruction after it",
			s->what, word.length, word.start);
	if (is_one_of(word, ".intel_syntax "))
		s->syntax = ASM_SYNTAX_INTEL;
	else if (is_one_of(word, ".att_syntax "))
		s->syntax = ASM_SYNTAX_ATT;
	return s->syntax == ASM_SYNTAX_INTEL ? check_intel(s) : 0;
}

int asm_dialect_check(const char *text, enum asm_syntax syntax, const char *what)
{
	struct asm_scanner s = { .what = what,
				 .syntax = syntax,
				 .token = { text, 0 },
				 .one_line = !strchr(text, '\n'),
				 .has_pool =
					 strcasestr(text, ".ltorg") || strcasestr(text, ".pool") };
	int err = 0;

	for (s.next = token_after(s.token, syntax); !err && s.next.length;) {
		s.last = s.token;
		s.token = s.next;
		s.next = token_after(s.token, syntax);
		err = check_token(&s);
		s.words = is_separator(s.token) ? 0 : s.words + 1;
	}
	return err;
}
