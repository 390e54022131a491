/* SPDX-License-Identifier: MIT */
/*
 * Named zones for "upmu profile": a block of code that is timed like a function.
 *
 * Link with -lupmu-profile. Zones do nothing in a program that "upmu profile" did not start, and
 * compile to nothing, with no library needed, if UPMU_NO_PROFILE is defined.
 */
#ifndef UPMU_PROFILE_H
#define UPMU_PROFILE_H

#include <upmu/api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Has static storage. The macros below make one. */
struct upmu_zone {
	const char *name;
	const char *file;
	unsigned int line;
	unsigned int state; /* starts as 0; the runtime's own */
};

UPMU_API void upmu_zone_begin(struct upmu_zone *zone);
/* Also ends the zones that began inside this one. Does nothing if the zone is not open. */
UPMU_API void upmu_zone_end(struct upmu_zone *zone);

UPMU_INLINE struct upmu_zone *upmu_zone_enter(struct upmu_zone *zone)
{
	upmu_zone_begin(zone);
	return zone;
}

UPMU_INLINE void upmu_zone_leave(struct upmu_zone **zone)
{
	upmu_zone_end(*zone);
}

#ifdef __cplusplus
}
#endif

#ifdef UPMU_NO_PROFILE

#define UPMU_ZONE(name) ((void)0)
#define UPMU_ZONE_BEGIN(id, name) ((void)0)
#define UPMU_ZONE_END(id) ((void)0)

#else

/* From here to the end of the enclosing block, however it is left. name is a string literal. */
#define UPMU_ZONE(name) UPMU_ZONE_EXPAND_(name, __COUNTER__)

/* For a stretch that is not a block. id is any identifier, and pairs the two. */
#define UPMU_ZONE_BEGIN(id, name)    \
	UPMU_ZONE_DEFINE_(id, name); \
	upmu_zone_begin(&upmu_zone_at_##id)
#define UPMU_ZONE_END(id) upmu_zone_end(&upmu_zone_at_##id)

#define UPMU_ZONE_DEFINE_(id, name) \
	static struct upmu_zone upmu_zone_at_##id = { "" name, __FILE__, __LINE__, 0 }
#define UPMU_ZONE_EXPAND_(name, id) UPMU_ZONE_SCOPE_(name, id)
#define UPMU_ZONE_SCOPE_(name, id)                                                              \
	UPMU_ZONE_DEFINE_(id, name);                                                            \
	struct upmu_zone *upmu_zone_in_##id __attribute__((cleanup(upmu_zone_leave), unused)) = \
		upmu_zone_enter(&upmu_zone_at_##id)

#endif

#endif
