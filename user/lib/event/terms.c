// SPDX-License-Identifier: MIT
/* Raw events, and those that the kernel describes in a PMU's events/ and format/ folders. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <linux/perf_event.h>

#include "../kmod/x86/amd_events.h"
#include "lib/error.h"
#include "lib/macros.h"
#include "lib/sysfs.h"
#include "pmu.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"
/* USR, OS, INT and EN of an x86 event select. Tools print them, as in r5301c2; perf drops them. */
#define X86_CONTROL_BITS 0x530000ULL

/* Spreads value over the field's bits, lowest first: AMD's event 0x1c2 has its 1 in bit 32. */
static bool deposit_field(struct upmu_encoding *encoding, struct upmu_field field, uint64_t value)
{
	uint64_t *words[] = { &encoding->config, &encoding->config1, &encoding->config2 };
	uint64_t *word = words[field.word];

	*word &= ~field.mask;
	for (uint64_t mask = field.mask; mask; mask &= mask - 1, value >>= 1)
		if (value & 1)
			*word |= mask & -mask;
	return !value;
}

static bool parse_number(const char *text, int base, uint64_t *number)
{
	if (text[0] == '0' && upmu_name_lower(text[1]) == 'x') {
		text += 2;
		base = 16;
	}
	if (!*text || text[strspn(text, base == 16 ? HEX_DIGITS : "0123456789")])
		return false;
	errno = 0;
	*number = strtoull(text, NULL, base);
	return !errno;
}

/* A number need have no digit, as in "racac". Only "read" is taken for a word. */
static bool parse_raw(const char *text, uint64_t *config)
{
	return upmu_name_lower(text[0]) == 'r' && !upmu_name_equal(text, "read") &&
	       parse_number(text + 1, 16, config);
}

/* 1 if done, 0 if the PMU has no such field. */
static int set_field(struct upmu_pmu pmu, const char *name, const char *text,
		     struct upmu_encoding *encoding)
{
	struct upmu_field field;
	uint64_t value = 1;

	if (!upmu_pmu_field(pmu, name, &field))
		return 0;
	if (text && !parse_number(text, 10, &value))
		return upmu_fail(
			EINVAL,
			"the term %s has '%s' for a value; give a decimal or 0x number of up to 64 bits",
			name, text);
	if (!deposit_field(encoding, field, value))
		return upmu_fail(
			EINVAL,
			"%s=%s does not fit in that field's %d bits; check the CPU's manual", name,
			text, __builtin_popcountll(field.mask));
	return 1;
}

/* The terms of a file in events/. A value of "?" is for the user to give. */
static bool set_event(struct upmu_pmu pmu, char *terms, struct upmu_encoding *encoding)
{
	char *value;

	while ((value = strsep(&terms, ","))) {
		const char *name = strsep(&value, "=");

		if (!(value && !strcmp(value, "?")) && set_field(pmu, name, value, encoding) <= 0)
			return false;
	}
	return true;
}

static int set_term(struct upmu_pmu pmu, const char *name, const char *value,
		    struct upmu_encoding *encoding)
{
	char line[UPMU_MAX_SPELLING];
	int done = set_field(pmu, name, value, encoding);

	if (done)
		return done;
	if (value)
		return upmu_name_equal(name, "name"); /* perf's label, which changes no count */
	if (upmu_pmu_look_up(pmu, "events", name, line, NULL))
		return set_event(pmu, line, encoding);
	return parse_raw(name, &encoding->config);
}

/* The kernel would drop bits that are in no field, and count some other event. */
static int finish_raw(struct upmu_pmu pmu, struct upmu_encoding *encoding)
{
	uint64_t bits = upmu_pmu_config_bits(pmu);

	if (!(bits & X86_CONTROL_BITS) && (bits & 0xff000000))
		encoding->config &= ~X86_CONTROL_BITS;
	if (encoding->config & ~bits)
		return upmu_fail(EINVAL,
				 "the raw event r%04" PRIx64 " sets bits (0x%" PRIx64
				 ") that the PMU %s does not have; check the CPU's manual",
				 encoding->config, encoding->config & ~bits, pmu.name);
	encoding->known = true;
	encoding->type = PERF_TYPE_RAW;
	return 1;
}

static int encode_terms(struct upmu_pmu pmu, const char *terms, struct upmu_encoding *encoding)
{
	char copy[UPMU_MAX_SPELLING], *rest = copy, *value;

	snprintf(copy, sizeof(copy), "%s", terms);
	while ((value = strsep(&rest, ","))) {
		const char *name = strsep(&value, "=");
		int done = set_term(pmu, name, value, encoding);

		if (done < 0)
			return done;
		if (!done)
			return upmu_fail(
				EINVAL,
				"'%s' is not a term of this PMU; the terms are the files in " UPMU_SYSFS_PMUS
				"/%s/format",
				name, pmu.name[0] ? pmu.name : "cpu");
	}
	return finish_raw(pmu, encoding);
}

/* By its numbers if they are the same on every core type, else by its terms. */
static int name_raw(const struct upmu_topology *topology, const char *terms,
		    struct upmu_event *event)
{
	const struct upmu_encoding *on = event->on;
	int err;

	for (int i = 0; i < topology->count; i++) {
		if (on[i].known && upmu_encoding_equal(&on[i], on))
			continue;
		err = upmu_event_set_name(event, strpbrk(terms, ",=") ? "cpu/%s/" : "%s", terms);
		for (char *c = event->name; *c; c++)
			*c = upmu_name_lower(*c);
		return err;
	}
	if (!on->config1 && !on->config2)
		return upmu_event_set_name(event, "r%04" PRIx64, on->config);
	return upmu_event_set_name(event,
				   on->config2 ? "cpu/config=0x%" PRIx64 ",config1=0x%" PRIx64
						 ",config2=0x%" PRIx64 "/" :
						 "cpu/config=0x%" PRIx64 ",config1=0x%" PRIx64 "/",
				   on->config, on->config1, on->config2);
}

/* Terms that only some core types have make an event that only those have. */
int upmu_terms_find(const struct upmu_topology *topology, const char *name,
		    struct upmu_event *event)
{
	bool found = false;
	int err = 0;

	for (int i = 0; i < topology->count; i++) {
		struct upmu_encoding encoding = { 0 };

		err = encode_terms(upmu_pmu_of(topology, i), name, &encoding);
		if (err > 0)
			event->on[i] = encoding;
		found |= err > 0;
	}
	return found ? name_raw(topology, name, event) : err;
}

int upmu_raw_find(const struct upmu_topology *topology, const char *name, struct upmu_event *event)
{
	uint64_t config;

	return parse_raw(name, &config) ? upmu_terms_find(topology, name, event) : 0;
}

int upmu_sysfs_find(const struct upmu_topology *topology, const char *name,
		    struct upmu_event *event)
{
	bool found = false;

	for (int i = 0; i < topology->count; i++) {
		struct upmu_encoding encoding = { .known = true, .type = PERF_TYPE_RAW };
		struct upmu_pmu pmu = upmu_pmu_of(topology, i);
		char line[UPMU_MAX_SPELLING];

		if (!upmu_pmu_look_up(pmu, "events", name, line, event->name) ||
		    strchr(line, '?') || !set_event(pmu, line, &encoding))
			continue;
		event->on[i] = encoding;
		found = true;
	}
	return found;
}

void upmu_sysfs_each(const struct upmu_topology *topology, upmu_name_visitor *visit, void *context)
{
	for (int i = 0; i < topology->count; i++) {
		struct upmu_pmu pmu = upmu_pmu_of(topology, i);
		DIR *dir = upmu_pmu_open(pmu, "events");
		char line[UPMU_MAX_SPELLING];
		const char *file;

		while ((file = upmu_pmu_next(dir)))
			if (upmu_pmu_read(pmu, "events", file, line))
				visit(&(struct upmu_name){ file, "sysfs", line, "" }, context);
	}
}

#define GENERIC(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define LOADS(cache, result) \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16

/* What x86, Arm and Apple call each event in events/, which shows only those that count. */
static const struct shown_event {
	uint32_t type;
	uint64_t config;
	const char *names[3];
} shown_events[] = {
	{ GENERIC(CPU_CYCLES), { "cpu-cycles", "cycles" } },
	{ GENERIC(INSTRUCTIONS), { "instructions", "inst_retired" } },
	{ GENERIC(CACHE_REFERENCES), { "cache-references", "l1d_cache" } },
	{ GENERIC(CACHE_MISSES), { "cache-misses", "l1d_cache_refill" } },
	{ GENERIC(BRANCH_INSTRUCTIONS),
	  { "branch-instructions", "pc_write_retired", "br_retired" } },
	{ GENERIC(BRANCH_MISSES), { "branch-misses", "br_mis_pred" } },
	{ GENERIC(BUS_CYCLES), { "bus-cycles" } },
	{ GENERIC(STALLED_CYCLES_FRONTEND), { "stalled-cycles-frontend", "stall_frontend" } },
	{ GENERIC(STALLED_CYCLES_BACKEND), { "stalled-cycles-backend", "stall_backend" } },
	{ GENERIC(REF_CPU_CYCLES), { "ref-cycles" } },
	{ LOADS(L1D, ACCESS), { "l1d_cache" } },
	{ LOADS(L1D, MISS), { "l1d_cache_refill" } },
	{ LOADS(L1I, ACCESS), { "l1i_cache" } },
	{ LOADS(L1I, MISS), { "l1i_cache_refill" } },
	{ LOADS(LL, ACCESS), { "ll_cache_rd" } },
	{ LOADS(LL, MISS), { "ll_cache_miss_rd" } },
	{ LOADS(DTLB, ACCESS), { "l1d_tlb" } },
	{ LOADS(DTLB, MISS), { "l1d_tlb_refill" } },
	{ LOADS(ITLB, ACCESS), { "l1i_tlb" } },
	{ LOADS(ITLB, MISS), { "l1i_tlb_refill" } },
	{ LOADS(BPU, ACCESS), { "br_pred" } },
	{ LOADS(BPU, MISS), { "br_mis_pred" } },
};

/* On these cores perf's data cache events are ones that sysfs does not show, which leave stores out. */
static bool has_own_cache_events(const char *pmu)
{
	return upmu_name_after_any(pmu, "armv8_cortex_a57 armv8_cortex_a72 armv8_cortex_a73");
}

bool upmu_sysfs_make_raw(const struct upmu_topology *topology, int type,
			 struct upmu_encoding *encoding)
{
	const struct shown_event *shown = shown_events, *end = shown + ARRAY_SIZE(shown_events);
	struct upmu_pmu pmu = upmu_pmu_of(topology, type);
	char line[UPMU_MAX_SPELLING];

	if (encoding->type == PERF_TYPE_RAW)
		return true;
	while (shown < end && (shown->type != encoding->type || shown->config != encoding->config))
		shown++;
	if (shown == end)
		return false;
	if (shown->type == PERF_TYPE_HW_CACHE && !strncmp(shown->names[0], "l1d", 3) &&
	    has_own_cache_events(pmu.name))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(shown->names) && shown->names[i]; i++) {
		if (upmu_pmu_look_up(pmu, "events", shown->names[i], line, NULL)) {
			*encoding = (struct upmu_encoding){ .known = true, .type = PERF_TYPE_RAW };
			return set_event(pmu, line, encoding);
		}
	}
	return false;
}

/* The common Arm events that every supported kernel shows in events/ if PMCEID has them. */
static bool is_shown_if_present(uint64_t code)
{
	const uint64_t low = ~(1ULL << 0x00 | 1ULL << 0x1e), high = 0x7700000e7f;

	return (code & ~0x403fULL) == 0 && ((code & 0x4000 ? high : low) >> (code & 0x3f) & 1);
}

static bool is_absent(struct upmu_pmu pmu, uint64_t code)
{
	char line[UPMU_MAX_SPELLING];
	const char *file;
	uint64_t shown;
	bool absent;
	DIR *dir;

	/* Only PMUv3 has the term "long". */
	if (!is_shown_if_present(code) || !upmu_pmu_read(pmu, "format", "long", line))
		return false;
	dir = upmu_pmu_open(pmu, "events");
	absent = dir;
	while ((file = upmu_pmu_next(dir)))
		if (absent && upmu_pmu_read(pmu, "events", file, line) &&
		    parse_number(upmu_name_without(line, "event="), 10, &shown))
			absent = shown != code;
	return absent;
}

void upmu_sysfs_drop_absent(const struct upmu_topology *topology, struct upmu_event *event)
{
	for (int i = 0; i < topology->count; i++) {
		struct upmu_encoding *encoding = &event->on[i], raw = *encoding;

		if (topology->amd_model && upmu_sysfs_make_raw(topology, i, &raw) &&
		    upmu_amd_flaw(topology->amd_model, raw.config) == UPMU_AMD_ABSENT)
			*encoding = (struct upmu_encoding){ 0 };
		if (encoding->type == PERF_TYPE_RAW &&
		    is_absent(upmu_pmu_of(topology, i), encoding->config))
			*encoding = (struct upmu_encoding){ 0 };
	}
}
