// SPDX-License-Identifier: MIT
#include <errno.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "bench/schema.h"
#include "util/alloc.h"
#include "util/infile.h"
#include "util/map.h"
#include "util/text.h"
#include "load.h"
#include "lib/error.h"
#include "lib/macros.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\r\n"
#define MOST_BYTES (1UL << 30)
#define CURE "save results with a benchmark program's --json FILE"

/* PowerShell's redirection writes UTF-16. JSON starts with ASCII, so a mark is not even needed. */
static const char *wide_encoding(const struct upmu_infile *bytes)
{
	const char *start = bytes->data;

	if (bytes->size < 4)
		return NULL;
	if (!memcmp(start, "\xff\xfe", 2) || (start[0] && !start[1] && start[2] && !start[3]))
		return "UTF-16LE";
	if (!memcmp(start, "\xfe\xff", 2) || (!start[0] && start[1] && !start[2] && start[3]))
		return "UTF-16BE";
	return NULL;
}

/* Stops at what cannot be converted; the parser then finds the text cut short there. */
static void narrow(struct upmu_infile *bytes, const char *encoding)
{
	iconv_t converter = iconv_open("UTF-8", encoding);
	size_t left = bytes->size, room = 2 * left;
	char *in = bytes->data, *text, *out;

	if ((intptr_t)converter == -1)
		return;
	out = text = upmu_xcalloc(room + 1, 1);
	iconv(converter, &in, &left, &out, &room);
	iconv_close(converter);
	free(bytes->data);
	*bytes = (struct upmu_infile){ text, out - text };
}

static bool starts(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static int refuse_other_kinds(const struct upmu_infile *bytes, const char *name)
{
	static const char *const kinds[][2] = {
		{ "\177ELF", "a program; add --run to compare programs" },
		{ "#!", "a program; add --run to compare programs" },
		{ "\x1f\x8b", "compressed; unpack it first" },
		{ "PK\3\4", "compressed; unpack it first" },
		{ "name,", "CSV, not JSON; " CURE },
		{ "<", "HTML or XML, not JSON; " CURE },
	};
	const char *text = bytes->data + (starts(bytes->data, BYTE_ORDER_MARK) ? 3 : 0);

	text += strspn(text, BLANKS);
	if (text == bytes->data + bytes->size)
		return upmu_fail(EINVAL, "%s is empty; " CURE, name);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (starts(text, kinds[i][0]))
			return upmu_fail(EINVAL, "%s is %s", name, kinds[i][1]);
	}
	if (*text != '{' && *text != '[')
		return upmu_fail(EINVAL, "%s does not start as JSON does; " CURE, name);
	return 0;
}

/* Takes a word off the text that JSON does not have, and writes its replacement. */
static bool mend_word(const char **text, FILE *out)
{
	/* Google Benchmark prints these numbers, and each appended file may bring a mark. */
	static const char *const words[][2] = {
		{ "-Infinity", "null" },  { "Infinity", "null" },  { "-NaN", "null" },
		{ "NaN", "null" },	  { "-nan(ind)", "null" }, { "-nan", "null" },
		{ "nan", "null" },	  { "-inf", "null" },	   { "inf", "null" },
		{ BYTE_ORDER_MARK, " " },
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (**text == *words[i][0] && starts(*text, words[i][0])) {
			*text += strlen(words[i][0]);
			fputs(words[i][1], out);
			return true;
		}
	}
	return false;
}

/*
 * Copies a string up to its closing quote, and returns that place. Google Benchmark leaves most
 * control characters as they are, and before release 1.5 backslashes too.
 */
static const char *mend_string(const char *text, FILE *out)
{
	fputc(*text++, out);
	for (; *text && *text != '"' && *text != '\n'; text++) {
		if ((unsigned char)*text < ' ')
			fprintf(out, "\\u%04x", *text);
		else if (*text != '\\' || !text[1])
			fputc(*text, out);
		else if (strchr("\"\\/bfnrt", text[1]) ||
			 (text[1] == 'u' && strspn(text + 2, "0123456789abcdefABCDEF") >= 4))
			fprintf(out, "\\%c", *++text);
		else
			fputs("\\\\", out);
	}
	return text;
}

/* Whether the string from @start to its closing quote is a key that @keys has already. */
static bool is_repeated_key(struct upmu_map *keys, const char *start, const char *quote)
{
	size_t before = keys->count;

	if (quote[1 + strspn(quote + 1, BLANKS)] != ':')
		return false;
	upmu_map_at(keys, start, quote - start);
	return keys->count == before;
}

static char *mend_text(const char *raw)
{
	char *valid = upmu_xalloc_check(upmu_text_utf8(raw)), *mended = NULL;
	bool own = strstr(valid, "\"" RESULTS_FORMAT "\"");
	struct upmu_map keys = { 0 }; /* since the last brace; counters are in a flat object */
	size_t size;
	FILE *out = upmu_xalloc_check(open_memstream(&mended, &size));

	for (const char *text = valid; *text;) {
		const char *start = text;

		if (*text == '{' || *text == '}')
			upmu_map_free(&keys);
		if (mend_word(&text, out))
			continue;
		if (*text == '"') {
			text = mend_string(text, out);
			if (!own && *text == '"' && is_repeated_key(&keys, start, text))
				fputs(REPEATED_KEY, out);
		}
		if (*text)
			fputc(*text++, out);
	}
	fclose(out);
	upmu_map_free(&keys);
	free(valid);
	return upmu_xalloc_check(mended);
}

static int refuse_syntax(const char *text, const char *document, const json_error_t *error,
			 const char *name)
{
	const char *place = document + error->position;
	int line = error->line;

	for (; text < document; text++)
		if (*text == '\n')
			line++;
	if (json_error_code(error) == json_error_premature_end_of_input ||
	    (!*place && place[-1] != '}' && place[-1] != ']'))
		return upmu_fail(
			EINVAL,
			"%s is truncated: it ends in line %d, inside its JSON; run the benchmark again, to its end",
			name, line);
	return upmu_fail(EINVAL, "%s is not valid JSON (line %d: %s); " CURE, name, line,
			 error->text);
}

/* Runs may follow one another, as ">>" leaves them, or stand in an array. */
static json_t *parse_documents(const char *text, const char *name)
{
	const size_t flags =
		JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES;
	json_t *documents = upmu_xalloc_check(json_array());

	for (const char *next = text; *(next += strspn(next, BLANKS));) {
		json_error_t error;
		json_t *document = json_loads(next, flags, &error);

		if (!document) {
			refuse_syntax(text, next, &error, name);
			json_decref(documents);
			return NULL;
		}
		if (json_array_size(document))
			json_array_extend(documents, document);
		else
			json_array_append(documents, document);
		json_decref(document);
		next += error.position;
	}
	return documents;
}

json_t *compare_load(const char *path, const char *name)
{
	struct upmu_infile bytes;
	json_t *documents = NULL;
	int error = upmu_infile_read(&bytes, path, MOST_BYTES, CURE);

	if (!error && wide_encoding(&bytes))
		narrow(&bytes, wide_encoding(&bytes));
	if (!error)
		error = refuse_other_kinds(&bytes, name);
	if (!error && strlen(bytes.data) != bytes.size)
		error = upmu_fail(
			EINVAL, "%s is damaged: it has a zero at byte %zu; run the benchmark again",
			name, strlen(bytes.data));
	if (!error) {
		char *text = mend_text(bytes.data);

		documents = parse_documents(text, name);
		free(text);
	}
	free(bytes.data);
	return documents;
}
