// SPDX-License-Identifier: MIT
/* After dlclose(), other code may be loaded at the same addresses. */
#include <link.h>

#include "interpose.h"
#include "profile/runtime/process.h"

INTERPOSE(int, dlclose, void *);

static int count_unloads(struct dl_phdr_info *info, size_t size, void *count)
{
	(void)size;
	*(unsigned long long *)count = info->dlpi_subs;
	return 1;
}

int own_dlclose(void *object)
{
	unsigned long long before, after;
	int result;

	dl_iterate_phdr(count_unloads, &before);
	result = REAL(dlclose)(object);
	dl_iterate_phdr(count_unloads, &after);
	if (after != before)
		upmu_prof_unloaded();
	return result;
}
