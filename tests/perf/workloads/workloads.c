// SPDX-License-Identifier: MIT
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <upmu/keep.h>

#include "workloads.h"

/* Each workload does its job this many times, so 11 plants a slowdown of 10% in the same code. */
#ifndef REPEATS
#define REPEATS 10
#endif

#define TEXT 1024
#define NUMBERS 128
#define BLOCK (32 << 10)
#define NODES (16 << 10)
#define HOPS 256
#define ORDER 16

static volatile int repeats = REPEATS;
static _Alignas(4096) unsigned char from[BLOCK], to[BLOCK];
static int unsorted[NUMBERS];
static uint64_t ring[NODES];
static double left[ORDER][ORDER], right[ORDER][ORDER], product[ORDER][ORDER];

static __attribute__((constructor)) void prepare(void)
{
	unsigned short seed[3] = { 1, 2, 3 };

	memset(from, 'x', sizeof(from));
	for (int i = 0; i < NUMBERS; i++)
		unsorted[i] = (int)nrand48(seed);
	for (uint64_t i = 1; i < NODES; i++) {
		uint64_t other = (uint64_t)nrand48(seed) % i;

		ring[i] = ring[other];
		ring[other] = i;
	}
	for (int i = 0; i < ORDER * ORDER; i++) {
		left[i / ORDER][i % ORDER] = erand48(seed);
		right[i / ORDER][i % ORDER] = erand48(seed);
	}
}

/* Bound by the latency of a multiplication. */
void work_hash(void)
{
	uint64_t hash = 0;

	for (int r = repeats; r; r--) {
		for (int i = 0; i < TEXT; i++)
			hash = (hash ^ from[i]) * 0x100000001b3;
		upmu_keep(hash);
	}
}

static int ascending(const void *a, const void *b)
{
	return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

/* Calls and branches. */
void work_sort(void)
{
	int numbers[NUMBERS];

	for (int r = repeats; r; r--) {
		memcpy(numbers, unsorted, sizeof(numbers));
		qsort(numbers, NUMBERS, sizeof(*numbers), ascending);
		upmu_keep(numbers);
	}
}

/* The bandwidth of the second-level cache. */
void work_copy(void)
{
	for (int r = repeats; r; r--) {
		memcpy(to, from, BLOCK);
		upmu_keep(to);
	}
}

/* Its latency. */
void work_chase(void)
{
	static uint64_t position;

	for (int r = repeats; r; r--) {
		for (int i = 0; i < HOPS; i++)
			position = ring[position];
		upmu_keep(position);
	}
}

/* Floating-point throughput. */
void work_matrix(void)
{
	for (int r = repeats; r; r--) {
		memset(product, 0, sizeof(product));
		for (int i = 0; i < ORDER; i++) {
			for (int k = 0; k < ORDER; k++) {
				for (int j = 0; j < ORDER; j++)
					product[i][j] += left[i][k] * right[k][j];
			}
		}
		upmu_keep(product);
	}
}
