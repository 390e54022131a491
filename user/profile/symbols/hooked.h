/* SPDX-License-Identifier: MIT */
/* Tells instrumented functions from the rest, by looking in their code for a call of the hook. */
#ifndef UPMU_PROFILE_SYMBOLS_HOOKED_H
#define UPMU_PROFILE_SYMBOLS_HOOKED_H

#include "symbols.h"

/* Marks the symbols whose code calls the entry hook, and returns whether any does. */
bool binary_find_hooked(struct binary *binary);

#endif
