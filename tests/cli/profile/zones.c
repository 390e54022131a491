// SPDX-License-Identifier: MIT
#include <unistd.h>

#include <upmu/profile.h>

#include "scene.h"

APART void zones(long count)
{
	UPMU_ZONE_BEGIN(all, "whole loop");
	for (long i = 0; i < count; i++) {
		UPMU_ZONE("body");
		if (i % 2)
			continue;
		leaf();
	}
	UPMU_ZONE_END(all);
	UPMU_ZONE_END(all);
	leaf();
}

APART void odd_names(long microseconds)
{
	UPMU_ZONE("</script><img src=x onerror=\"document.title='hit'\">&amp;");
	UPMU_ZONE("=1+1,\"quoted\";\n\033[31m\xff");
	usleep(microseconds);
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = { { "zones", zones },
					       { "names", odd_names },
					       { NULL, NULL } };

	return play(scenes, argc, argv);
}
