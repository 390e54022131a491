// SPDX-License-Identifier: MIT
/*
 * Three ways to sort the same numbers, for the profiler to tell apart:
 *
 *	cc -O2 -g -finstrument-functions sorts.c -o sorts
 *	upmu profile -- ./sorts
 */
#include <stdio.h>

#define COUNT 15000

static void fill(int *numbers)
{
	unsigned int state = 1;

	for (int i = 0; i < COUNT; i++) {
		state = state * 1664525 + 1013904223;
		numbers[i] = (int)(state >> 8);
	}
}

/* Its hooks would cost ten times what it does. */
__attribute__((no_instrument_function)) static void swap(int *a, int *b)
{
	int first = *a;

	*a = *b;
	*b = first;
}

static void bubble_sort(int *numbers, int count)
{
	for (int end = count - 1; end > 0; end--) {
		for (int i = 0; i < end; i++) {
			if (numbers[i] > numbers[i + 1])
				swap(&numbers[i], &numbers[i + 1]);
		}
	}
}

static int *smallest(int *numbers, int count)
{
	int *best = numbers;

	for (int i = 1; i < count; i++) {
		if (numbers[i] < *best)
			best = &numbers[i];
	}
	return best;
}

static void selection_sort(int *numbers, int count)
{
	for (int i = 0; i < count - 1; i++)
		swap(&numbers[i], smallest(&numbers[i], count - i));
}

static int partition(int *numbers, int count)
{
	int lower = 0;

	for (int i = 0; i < count - 1; i++) {
		if (numbers[i] < numbers[count - 1])
			swap(&numbers[i], &numbers[lower++]);
	}
	swap(&numbers[lower], &numbers[count - 1]);
	return lower;
}

static void quicksort(int *numbers, int count)
{
	int pivot;

	if (count < 2)
		return;
	pivot = partition(numbers, count);
	quicksort(numbers, pivot);
	quicksort(numbers + pivot + 1, count - pivot - 1);
}

static int is_sorted(const int *numbers)
{
	for (int i = 1; i < COUNT; i++) {
		if (numbers[i - 1] > numbers[i])
			return 0;
	}
	return 1;
}

int main(void)
{
	void (*const sorts[])(int *, int) = { bubble_sort, selection_sort, quicksort };
	static int numbers[COUNT];

	for (int i = 0; i < 3; i++) {
		fill(numbers);
		sorts[i](numbers, COUNT);
		if (!is_sorted(numbers))
			return 1;
	}
	printf("sorted %d numbers in three ways\n", COUNT);
	return 0;
}
