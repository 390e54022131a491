/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_TREE_H
#define UPMU_PROFILE_RUNTIME_TREE_H

#include "state.h"

/* Neighbouring parents get neighbouring buckets: a walk in the order of creation streams. */
static inline uint32_t *bucket(struct thread *t, uint32_t parent, uintptr_t key)
{
	return &t->buckets[((key * 0x9e3779b97f4a7c15 >> 40) + parent / PROF_ALIGN) & t->mask];
}

static inline uint32_t find_node(struct thread *t, uint32_t parent, uintptr_t key)
{
	uint32_t offset = *bucket(t, parent, key);

	while (likely(offset)) {
		const struct prof_node *node = node_at(t, offset);

		if (likely(node->key == key && node->parent == parent))
			break;
		offset = node->next;
	}
	return offset;
}

/* Each returns a node, or 0 if the file is full. */
uint32_t upmu_prof_add_node(struct thread *t, uint32_t parent, const struct call *call);
uint32_t upmu_prof_add_marker(struct thread *t, uint32_t parent, uint16_t flags);
/* Call it when the epoch has changed. key is that of the call that is about to begin, or 0. */
void upmu_prof_forget_unloaded(struct thread *t, uintptr_t key);

#endif
