// SPDX-License-Identifier: GPL-2.0
#include <linux/cpumask.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "page.h"
#include "state.h"

struct upmu_status_page *upmu_page_create(u32 lease)
{
	struct upmu_status_page *page = kzalloc(sizeof(*page), GFP_KERNEL);
	size_t size = sizeof(struct upmu_page) + nr_cpu_ids * sizeof(struct upmu_slot);

	if (!page)
		return NULL;
	page->user = vmalloc_user(size);
	if (!page->user) {
		kfree(page);
		return NULL;
	}
	kref_init(&page->ref);
	INIT_LIST_HEAD(&page->readers);
	page->user->magic = UPMU_PAGE_MAGIC;
	page->user->size = size;
	page->user->nr_slots = nr_cpu_ids;
	page->user->lease = lease;
	return page;
}

static void page_destroy(struct kref *ref)
{
	struct upmu_status_page *page = container_of(ref, struct upmu_status_page, ref);

	vfree(page->user);
	kfree(page);
}

void upmu_page_put(struct upmu_status_page *page)
{
	kref_put(&page->ref, page_destroy);
}

void upmu_page_attach(struct upmu_status_page *page, struct upmu_reader *reader)
{
	lockdep_assert_held(&upmu_mutex);
	kref_get(&page->ref);
	reader->process = get_pid(task_tgid(current));
	list_add_tail(&reader->node, &page->readers);
	/* mmap() cannot take upmu_mutex, since it holds the address space's lock. */
	smp_store_release(&reader->page, page);
}

bool upmu_page_has_reader(const struct upmu_status_page *page, const struct pid *process)
{
	struct upmu_reader *reader;

	lockdep_assert_held(&upmu_mutex);
	list_for_each_entry(reader, &page->readers, node) {
		if (reader->process == process)
			return true;
	}
	return false;
}

unsigned int upmu_page_pids(const struct upmu_status_page *page, u32 *pids, unsigned int max)
{
	struct upmu_reader *reader;
	unsigned int count = 0;

	lockdep_assert_held(&upmu_mutex);
	list_for_each_entry(reader, &page->readers, node) {
		unsigned int i = 0;

		if (count == max)
			break;
		pids[count] = pid_vnr(reader->process);
		while (pids[i] != pids[count])
			i++;
		if (i == count)
			count++;
	}
	return count;
}
