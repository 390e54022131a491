// SPDX-License-Identifier: MIT
/*
 * Alone in its object file, so a static link takes it only for a program with no main(). In a
 * dynamic link the program's own comes first.
 */
#include <upmu/bench.h>

UPMU_API int main(int argc, char **argv)
{
	return upmu_bench_main(argc, argv);
}
