// SPDX-License-Identifier: MIT
/* Built twice, so that two plug-ins have different names at the same addresses. */
#ifndef INNER
#define INNER first_work
#endif

__attribute__((visibility("default"))) void entry(void);

static volatile int done;

static __attribute__((noinline)) void INNER(void)
{
	done = 1;
}

#ifdef CONSTRUCTOR
static __attribute__((constructor)) void constructor(void)
{
	done = 0;
}
#endif

void entry(void)
{
	INNER();
}
