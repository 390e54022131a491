/* SPDX-License-Identifier: MIT */
/*
 * Finds the stubs through which a binary calls its indirect functions. In a function with several
 * versions, GCC tells the hooks the stub's address, which has no symbol.
 */
#ifndef UPMU_PROFILE_SYMBOLS_IFUNC_H
#define UPMU_PROFILE_SYMBOLS_IFUNC_H

#include <gelf.h>

#include "util/map.h"

/* Adds each stub's address to the map, under the address of its function's resolver. */
void ifunc_find_stubs(Elf *elf, struct upmu_map *stubs);

#endif
