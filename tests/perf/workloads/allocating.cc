// SPDX-License-Identifier: MIT
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <vector>

#include <upmu/keep.h>

#include "allocating.h"

constexpr size_t LARGE = 4 << 20;
constexpr int KEYS = 4096;
constexpr size_t RECORDS = 1 << 20;

/* Zeroes a block that is large enough for malloc() to think of giving it back. */
void work_vector(void)
{
	std::vector<char> large(LARGE);

	upmu_keep(large.data());
}

/* Many small blocks, which together grow the heap. */
void work_map(void)
{
	std::map<uint32_t, uint32_t> map;

	for (uint32_t i = 0; i < KEYS; i++)
		map[i * 2654435761U] = i;
	upmu_keep(map.size());
}

void work_fresh(void)
{
	static const std::vector<char> source(LARGE / 4, 'x');
	std::unique_ptr<char[]> copy(new char[source.size()]);

	memcpy(copy.get(), source.data(), source.size());
	upmu_keep(copy.get());
}

/* A log that takes a checksum of its records once in a million, which is most of its cost. */
void work_rare(void)
{
	static unsigned char log[RECORDS];
	static size_t used;
	uint64_t sum = 0;

	log[used] = static_cast<unsigned char>(used);
	if (++used < RECORDS)
		return;
	for (int pass = 0; pass < 4; pass++) {
		for (unsigned char record : log)
			sum = (sum ^ record) * 0x100000001b3;
	}
	upmu_keep(sum);
	used = 0;
}
