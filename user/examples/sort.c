// SPDX-License-Identifier: MIT
/*
 * Where does qsort() overtake an insertion sort? Shows an argument range, and an untimed section:
 * each iteration needs unsorted input, and new input at that, or the branch predictor learns it.
 */
#include <stdlib.h>

#include <upmu/bench.h>

#define MOST 4096

static int numbers[MOST];

static int ascending(const void *a, const void *b)
{
	int x = *(const int *)a, y = *(const int *)b;

	return (x > y) - (x < y);
}

static void library_sort(int *array, size_t count)
{
	qsort(array, count, sizeof(*array), ascending);
}

static void insertion_sort(int *array, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		int value = array[i];
		size_t j = i;

		for (; j && array[j - 1] > value; j--)
			array[j] = array[j - 1];
		array[j] = value;
	}
}

static void measure(struct upmu_bench *b, void (*sort)(int *array, size_t count))
{
	size_t count = upmu_bench_arg(b);

	upmu_bench_items(b, (double)count);
	UPMU_LOOP(b) {
		upmu_bench_pause(b);
		for (size_t i = 0; i < count; i++)
			numbers[i] = (int)lrand48();
		upmu_bench_resume(b);

		sort(numbers, count);
		upmu_keep(numbers);
	}
}

UPMU_BENCH(qsort, UPMU_RANGE(16, MOST, 4))
{
	measure(b, library_sort);
}

UPMU_BENCH(insertion, UPMU_RANGE(16, MOST, 4))
{
	measure(b, insertion_sort);
}
