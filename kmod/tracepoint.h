/* SPDX-License-Identifier: GPL-2.0 */
/* Attaching to tracepoints by name, since the scheduler's are not exported as symbols. */
#ifndef UPMU_TRACEPOINT_H
#define UPMU_TRACEPOINT_H

#include <linux/tracepoint.h>

#include "compat.h"
#include "extack.h"

struct upmu_probe {
	const char *name; /* NULL ends a table */
	void *func;
	bool optional;
	struct tracepoint *attached;
};

/* These do not compile unless the probe has the type that the tracepoint's header declares. */
#define UPMU_TYPED_PROBE(tp, probe) \
	__builtin_choose_expr(1, probe, check_trace_callback_type_##tp(probe))
/* clang-format off */
#define UPMU_PROBE(tp, probe) { #tp, UPMU_TYPED_PROBE(tp, probe) }
#define UPMU_OPTIONAL_PROBE(tp, probe) { #tp, UPMU_TYPED_PROBE(tp, probe), true }
/* clang-format on */

/* All or nothing; -ENOSYS if a tracepoint is missing. CPU hotplug must not be locked. */
int upmu_probes_attach(struct upmu_probe *table, struct upmu_extack *extack);
/* None of them is running on return. */
void upmu_probes_detach(struct upmu_probe *table);

#endif
