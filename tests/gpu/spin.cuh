/* SPDX-License-Identifier: MIT */
/* A kernel of known duration: it waits on the GPU's nanosecond clock. */
#ifndef UPMU_TEST_SPIN_CUH
#define UPMU_TEST_SPIN_CUH

static __global__ void spin(unsigned long long ns)
{
	unsigned long long start, now;

	asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
	do
		asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
	while (now - start < ns);
}

#endif
