// SPDX-License-Identifier: MIT
/* A C++ plug-in for a C program. Its constructor waits for a thread that catches an exception. */
#include <thread>

static void throw_and_catch()
{
	try {
		throw 1;
	} catch (int) {
	}
}

__attribute__((constructor)) static void construct()
{
	std::thread(throw_and_catch).join();
}

extern "C" __attribute__((visibility("default"))) void entry();

void entry()
{
	throw_and_catch();
}
