/* SPDX-License-Identifier: MIT */
/* Command lines, parsed by a table. A table ends with OPT_END; -h and --help are always known. */
#ifndef UPMU_UTIL_OPTIONS_H
#define UPMU_UTIL_OPTIONS_H

#include <getopt.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct upmu_option;

/* Stores a value. Returns 0, or -EINVAL with a sentence. The text is NULL if none is taken. */
typedef int upmu_option_fn(const struct upmu_option *option, const char *text);

struct upmu_option {
	char letter; /* or 0 */
	const char *name; /* with its dashes */
	int has_arg; /* as for getopt_long() */
	upmu_option_fn *take;
	void *value;
	uint64_t least, most; /* of a whole number */
	int constant; /* for the caller's own function */
	bool once; /* a second use would silently replace the first, so it is refused */
	bool absent; /* this command does not have it */
};

/* The values of an option that may be repeated. The caller frees the array. */
struct upmu_option_list {
	const char **text;
	size_t count;
};

upmu_option_fn upmu_option_flag, upmu_option_text, upmu_option_list, upmu_option_whole,
	upmu_option_percent;

/* Each takes the letter, the name, where the value goes, and then any more fields by name. */
#define OPT_ENTRY(l, n, arg, fn, ...)                                                            \
	{                                                                                        \
		.letter = (l), .name = (n), .has_arg = (arg), .take = (fn), .value = __VA_ARGS__ \
	}
#define OPT_TYPED(type, pointer) _Generic(pointer, type * : (pointer))

/* clang-format off */
#define OPT_FLAG(l, n, v, ...) \
	OPT_ENTRY(l, n, no_argument, upmu_option_flag, OPT_TYPED(bool, v), __VA_ARGS__)
#define OPT_TEXT(l, n, v, ...) \
	OPT_ENTRY(l, n, required_argument, upmu_option_text, OPT_TYPED(const char *, v), __VA_ARGS__)
#define OPT_LIST(l, n, v) \
	OPT_ENTRY(l, n, required_argument, upmu_option_list, OPT_TYPED(struct upmu_option_list, v))
#define OPT_WHOLE(l, n, v, from, to) \
	OPT_ENTRY(l, n, required_argument, upmu_option_whole, OPT_TYPED(uint64_t, v), \
		  .least = (from), .most = (to))
/* "5%" or "5" gives 0.05. */
#define OPT_PERCENT(l, n, v) \
	OPT_ENTRY(l, n, required_argument, upmu_option_percent, OPT_TYPED(double, v))
/* An optional file, which may be a word of its own; "-" if it is left out. */
#define OPT_OUTPUT(l, n, v) \
	OPT_ENTRY(l, n, optional_argument, upmu_option_text, OPT_TYPED(const char *, v))
/* The caller's own function, for an option with a value and for one without. */
#define OPT_CALL(l, n, v, fn, ...) OPT_ENTRY(l, n, required_argument, fn, v, __VA_ARGS__)
#define OPT_CALL_BARE(l, n, v, fn, ...) OPT_ENTRY(l, n, no_argument, fn, v, __VA_ARGS__)
#define OPT_END { 0 }
/* clang-format on */

enum upmu_options_order {
	OPTIONS_ANYWHERE,
	OPTIONS_FIRST, /* the first operand ends them, as when it starts another command */
};

#define OPTIONS_HELP 1

/*
 * Returns 0 with the operands from argv[optind] on, OPTIONS_HELP as soon as help is asked for, or
 * -EINVAL with a sentence. It may be called again for other words.
 */
int upmu_options_parse(const struct upmu_option *options, int argc, char **argv,
		       enum upmu_options_order order);

#endif
