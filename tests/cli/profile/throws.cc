// SPDX-License-Identifier: MIT
#include "scene.h"

namespace shop
{
template <typename T> APART void after(T)
{
	volatile char large[2048];

	large[0] = 1;
	sink = large[0];
}
} // namespace shop

APART void thrower()
{
	throw 1;
}

INLINED void inlined()
{
	thrower();
	leaf();
}

INLINED void catcher()
{
	try {
		inlined();
	} catch (int) {
		leaf();
	}
	shop::after(1);
}

APART void throws(long count)
{
	while (count--)
		catcher();
}

int main(int argc, char **argv)
{
	static const scene scenes[] = { { "throws", throws }, { nullptr, nullptr } };

	return play(scenes, argc, argv);
}
