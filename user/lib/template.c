// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "region.h"
#include "source/perf_open.h"
#include "source/software.h"
#include "template.h"

/* One mapping holds it all. The module's page and the missing events' reasons are the template's. */
struct handle_copy {
	struct upmu u;
	struct rseq rseq;
	size_t size;
	struct upmu_group groups[];
};

static bool uses_perf(const struct upmu *u)
{
	return u->source->id == UPMU_SOURCE_PERF_MMAP || u->source->id == UPMU_SOURCE_PERF_READ;
}

struct upmu *upmu_template_open(const char *events, const struct upmu_options *options)
{
	struct upmu *u;

	if (upmu_open(&u, events, options))
		return NULL;
	if (uses_perf(u))
		upmu_perf_close_groups(u);
	upmu_software_close(u);
	upmu_owner_release(&u->owner);
	return u;
}

static struct handle_copy *duplicate_handle(const struct upmu *model)
{
	size_t size = sizeof(struct handle_copy);
	struct upmu_group *group, **link;
	struct handle_copy *copy;

	for (group = model->groups; group; group = group->next)
		size += sizeof(*group);
	copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (copy == MAP_FAILED)
		return NULL;
	copy->size = size;
	copy->u = *model;
	copy->u.is_copy = true;
	copy->u.idle.u = &copy->u;
	copy->u.group = &copy->u.idle;
	copy->u.software.perf = 0;
	for (link = &copy->u.groups, group = copy->groups; *link; link = &group++->next) {
		*group = **link;
		group->u = &copy->u;
		*link = group;
	}
	return copy;
}

static int move_descriptors(struct upmu_group *group, upmu_descriptor_mover *move, void *data)
{
	upmu_for_each_event(i, group->opened) {
		int fd = move(group->fd[i], data);

		if (fd < 0)
			return -EMFILE;
		close(group->fd[i]);
		group->fd[i] = fd;
	}
	return 0;
}

static int reopen_events(struct upmu *u, const struct upmu *model, upmu_descriptor_mover *move,
			 void *data)
{
	upmu_owner_claim_unlisted(&u->owner, &((struct handle_copy *)u)->rseq);
	/* The template's groups were made for a thread that has it. */
	if (model->owner.rseq && !u->owner.rseq)
		return -EOPNOTSUPP;
	for (struct upmu_group *group = u->groups; group && uses_perf(u); group = group->next) {
		int error = upmu_perf_reopen_group(group);

		if (!error)
			error = move_descriptors(group, move, data);
		if (error)
			return error;
	}
	return upmu_software_reopen(u, model->software.perf);
}

struct upmu *upmu_template_copy(const struct upmu *model, upmu_descriptor_mover *move, void *data)
{
	struct handle_copy *copy = duplicate_handle(model);
	int state, error;

	if (!copy)
		return NULL;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	error = reopen_events(&copy->u, model, move, data);
	if (error)
		upmu_template_release(&copy->u, false);
	else
		upmu_region_prepare(&copy->u);
	pthread_setcancelstate(state, NULL);
	return error ? NULL : &copy->u;
}

void upmu_template_release(struct upmu *u, bool inherited)
{
	struct handle_copy *copy = (struct handle_copy *)u;
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	/* A child has none of perf's pages, and may share its parent's table of descriptors. */
	if (!inherited && uses_perf(u))
		upmu_perf_close_groups(u);
	if (!inherited)
		upmu_software_close(u);
	upmu_owner_release_unlisted(&u->owner, &copy->rseq);
	munmap(copy, copy->size);
	pthread_setcancelstate(state, NULL);
}
