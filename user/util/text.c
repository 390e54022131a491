// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "alloc.h"
#include "text.h"

#define REPLACEMENT "\xef\xbf\xbd"

struct character {
	uint32_t code;
	const char *bytes; /* valid UTF-8 */
	size_t size;
};

/* Takes one character, or one stray byte, off a text that is not empty. */
static struct character take(const char **text)
{
	static const struct character invalid = { 0xfffd, REPLACEMENT, sizeof(REPLACEMENT) - 1 };
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *p = (const unsigned char *)*text;
	struct character c = { p[0], (*text)++, 1 };

	if (p[0] < 0x80)
		return c;
	if (p[0] < 0xc0 || p[0] >= 0xf8)
		return invalid;
	/* The leading ones count the bytes. */
	c.size = __builtin_clz(~((uint32_t)p[0] << 24));
	c.code &= 0x7fU >> c.size;
	for (size_t i = 1; i < c.size; i++) {
		if ((p[i] & 0xc0) != 0x80)
			return invalid;
		c.code = c.code << 6 | (p[i] & 0x3f);
	}
	if (c.code < least[c.size] || c.code > 0x10ffff || (c.code >= 0xd800 && c.code < 0xe000))
		return invalid;
	*text += c.size - 1;
	return c;
}

static bool is_control(struct character c)
{
	return c.code < 0x20 || (c.code >= 0x7f && c.code < 0xa0);
}

char *upmu_text_utf8(const char *text)
{
	char *copy = malloc(strlen(text) * strlen(REPLACEMENT) + 1), *end = copy;

	if (!copy)
		return NULL;
	while (*text) {
		struct character c = take(&text);

		end = mempcpy(end, c.bytes, c.size);
	}
	*end = '\0';
	return copy;
}

json_t *upmu_json_text(const char *text)
{
	char *valid = upmu_text_utf8(text);
	json_t *string = valid ? json_string(valid) : NULL;

	free(valid);
	return string;
}

json_t *upmu_json_real(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

const char *upmu_json_string(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

bool upmu_json_says(const json_t *object, const char *key, const char *word)
{
	const char *text = upmu_json_string(object, key);

	return text && !strcmp(text, word);
}

void upmu_json_append(json_t *array, json_t *value)
{
	if (json_array_append_new(array, value))
		upmu_xalloc_check(NULL);
}

void upmu_json_set(json_t *object, const char *key, json_t *value)
{
	char *valid = upmu_text_utf8(key);

	if (json_object_set_new(object, valid, value))
		upmu_xalloc_check(NULL);
	free(valid);
}

void upmu_put_html(FILE *out, const char *text)
{
	while (*text) {
		struct character c = take(&text);

		if (c.size == 1 && strchr("<>&\"'", (int)c.code))
			fprintf(out, "&#%u;", c.code);
		else if (is_control(c) && c.code != '\n' && c.code != '\t')
			fputs(REPLACEMENT, out);
		else
			fwrite(c.bytes, 1, c.size, out);
	}
}

void upmu_put_csv(FILE *out, const char *text)
{
	char first = text[strspn(text, " \t\r\n")];
	bool formula = first && strchr("=+-@", first);
	bool quoted = formula || strpbrk(text, ",;\"\t\r\n");

	if (quoted)
		fputc('"', out);
	if (formula)
		fputc('\'', out);
	while (*text) {
		struct character c = take(&text);

		if (c.code == '"')
			fputc('"', out);
		fwrite(c.bytes, 1, c.size, out);
	}
	if (quoted)
		fputc('"', out);
}

void upmu_put_next_csv(FILE *out, const char *text)
{
	fputc(',', out);
	upmu_put_csv(out, text);
}

/* Writes whole stretches, since standard error has no buffer. */
void upmu_put_terminal(FILE *out, const char *text)
{
	const char *start = text;

	while (*text) {
		const char *here = text;
		struct character c = take(&text);

		if (is_control(c) || c.bytes != here) {
			fprintf(out, "%.*s" REPLACEMENT, (int)(here - start), start);
			start = text;
		}
	}
	fputs(start, out);
}

int upmu_text_width(const char *text)
{
	int width = 0;

	for (; *text; width++)
		take(&text);
	return width;
}
