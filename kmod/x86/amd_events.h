/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Events that Linux's driver accepts on some AMD and Hygon cores, and that give a wrong count there.
 * libupmu includes this too, for its perf sources.
 */
#ifndef UPMU_X86_AMD_EVENTS_H
#define UPMU_X86_AMD_EVENTS_H

#include <linux/types.h>

enum upmu_amd_flaw {
	UPMU_AMD_SOUND,
	UPMU_AMD_ABSENT, /* the core has no such event, though the driver may name it stalled-cycles */
	UPMU_AMD_UNPAIRED, /* a quarter of the count, without the Merge event on the next counter */
};

/* model is the family, shifted left by 8, and the model. code is perf's raw config. */
static inline enum upmu_amd_flaw upmu_amd_flaw(__u32 model, __u64 code)
{
	static const struct {
		__u32 first_model, last_model, number;
		enum upmu_amd_flaw flaw;
	} flaws[] = {
		{ 0x1800, 0x18ff, 0x0d0, UPMU_AMD_ABSENT }, /* Hygon */
		{ 0x1800, 0x18ff, 0x0d1, UPMU_AMD_ABSENT },
		{ 0x1900, 0x190f, 0x05f, UPMU_AMD_UNPAIRED }, /* Zen 3 */
		{ 0x1920, 0x195f, 0x05f, UPMU_AMD_UNPAIRED },
		{ 0x1910, 0x191f, 0x087, UPMU_AMD_ABSENT }, /* Zen 4 */
		{ 0x1960, 0x1aff, 0x087, UPMU_AMD_ABSENT }, /* Zen 4 and Zen 5 */
	};
	__u32 number = (code >> 24 & 0xf00) | (code & 0xff);

	for (unsigned int i = 0; i < sizeof(flaws) / sizeof(flaws[0]); i++) {
		if (model >= flaws[i].first_model && model <= flaws[i].last_model &&
		    number == flaws[i].number)
			return flaws[i].flaw;
	}
	return UPMU_AMD_SOUND;
}

#endif
