// SPDX-License-Identifier: GPL-2.0
#include <linux/cpumask.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "page.h"

struct upmu_board *upmu_board_create(u32 lease)
{
	struct upmu_board *board = kzalloc(sizeof(*board), GFP_KERNEL);
	size_t size = sizeof(struct upmu_page) + nr_cpu_ids * sizeof(struct upmu_slot);

	if (!board)
		return NULL;
	board->page = vmalloc_user(size);
	if (!board->page) {
		kfree(board);
		return NULL;
	}
	kref_init(&board->ref);
	INIT_LIST_HEAD(&board->readers);
	board->page->magic = UPMU_PAGE_MAGIC;
	board->page->size = size;
	board->page->nr_slots = nr_cpu_ids;
	board->page->lease = lease;
	return board;
}

static void destroy(struct kref *ref)
{
	struct upmu_board *board = container_of(ref, struct upmu_board, ref);

	vfree(board->page);
	kfree(board);
}

void upmu_board_put(struct upmu_board *board)
{
	kref_put(&board->ref, destroy);
}

void upmu_board_attach(struct upmu_board *board, struct upmu_reader *reader)
{
	kref_get(&board->ref);
	reader->process = get_pid(task_tgid(current));
	list_add_tail(&reader->node, &board->readers);
	/* mmap() cannot take upmu_mutex, since it holds the address space's lock. */
	smp_store_release(&reader->board, board);
}

bool upmu_board_has_reader(const struct upmu_board *board, const struct pid *process)
{
	struct upmu_reader *reader;

	list_for_each_entry(reader, &board->readers, node) {
		if (reader->process == process)
			return true;
	}
	return false;
}

unsigned int upmu_board_pids(const struct upmu_board *board, u32 *pids, unsigned int max)
{
	struct upmu_reader *reader;
	unsigned int count = 0;

	list_for_each_entry(reader, &board->readers, node) {
		unsigned int i = 0;

		if (count == max)
			break;
		pids[count] = pid_vnr(reader->process);
		while (pids[i] != pids[count])
			i++;
		count += i == count;
	}
	return count;
}
