/* SPDX-License-Identifier: MIT */
/* Keeps users' text as text. Every function turns bytes that are not UTF-8 into U+FFFD. */
#ifndef UPMU_UTIL_TEXT_H
#define UPMU_UTIL_TEXT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* A valid copy for the caller to free, or NULL if memory ran out. */
char *upmu_text_utf8(const char *text);
/* json_string() for any bytes. */
json_t *upmu_json_text(const char *text);
/* json_real(), or null for what JSON has no number for. */
json_t *upmu_json_real(double value);
/* NULL unless the key is there and holds a string. */
const char *upmu_json_string(const json_t *object, const char *key);
/* Whether the key holds this string. */
bool upmu_json_says(const json_t *object, const char *key, const char *word);
/* Takes over value. Exits if memory ran out, here or in making either argument. */
void upmu_json_append(json_t *array, json_t *value);
/* The same for an object. The key may be any bytes. */
void upmu_json_set(json_t *object, const char *key, json_t *value);

/* Safe in an element and in a quoted attribute. */
void upmu_put_html(FILE *out, const char *text);
/* One field. Text that a spreadsheet would run as a formula gets an apostrophe in front. */
void upmu_put_csv(FILE *out, const char *text);
/* The same, after a comma. */
void upmu_put_next_csv(FILE *out, const char *text);
/* Control characters become U+FFFD too. */
void upmu_put_terminal(FILE *out, const char *text);
/* The characters in text, for lining up columns. */
int upmu_text_width(const char *text);

#endif
