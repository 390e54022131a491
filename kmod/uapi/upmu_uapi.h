/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The protocol between upmu.ko and user space: a generic netlink family for control, and a status
 * page, mapped from /dev/upmu, against which a reader checks its samples.
 *
 * Numbers and layouts here never change. New commands and attributes are added at the end, and a
 * client ignores reply attributes that it does not know. Every refusal carries one sentence as
 * its extended acknowledgement, and changes nothing.
 */
#ifndef _UAPI_UPMU_H
#define _UAPI_UPMU_H

#include <linux/types.h>

#define UPMU_GENL_NAME "upmu"
#define UPMU_GENL_VERSION 1
#define UPMU_GENL_GROUP "changes"
#define UPMU_DEVICE "/dev/upmu"

#define UPMU_MAX_EVENTS 32 /* in one group */
#define UPMU_MAX_NAME 128 /* bytes in an event's name, with the NUL */
#define UPMU_MAX_GROUPS 64 /* in one request */
#define UPMU_MAX_CPUS 8192
#define UPMU_MAX_LEASES 1024
#define UPMU_MAX_PIDS 64 /* readers named in one reply */

enum upmu_cmd {
	UPMU_CMD_UNSPEC,
	/*
	 * Anyone. Reply: VERSION, FAMILY, MODE, CHANGES, MAX_THREADS, READERS, PID*; REASON where
	 * FAMILY is NONE; LEASE where the caller is a member of one.
	 */
	UPMU_CMD_GET_INFO,
	/*
	 * Anyone; dump only. One message per present CPU: CPU, STATE, CAUSE, GENERATION; once the
	 * CPU has been online, CORE_TYPE, GENERAL, FIXED; LAYOUT where machine-wide mode or the
	 * caller's lease covers it.
	 */
	UPMU_CMD_GET_CORES,
	/*
	 * Anyone; dump only. One message per layout: LAYOUT, CPUS, CORE_TYPE, EVENT*; for a
	 * lease's also LEASE, PID (its holder or, once that has left, another member), THREADS,
	 * REFUSED. A lease's layouts are shown to its members and to CAP_PERFMON only.
	 */
	UPMU_CMD_GET_LAYOUTS,
	/*
	 * CAP_SYS_ADMIN. Request: GROUP*, FD, STOP_WATCHDOG, DRY_RUN. Starts machine-wide mode or adds
	 * cores to it; with no GROUP, the default events on all cores. Naming a held core with the
	 * events that it has is no error, and takes it anew if it is dead. With FD, an unattached
	 * descriptor of /dev/upmu, the mode must be off, and it ends when the last attached
	 * descriptor is closed, unless an ENABLE without FD has followed. Reply: as GET_INFO.
	 */
	UPMU_CMD_ENABLE,
	/*
	 * CAP_SYS_ADMIN. Request: FORCE. Ends machine-wide mode; EBUSY while readers are attached,
	 * unless FORCE. No error when nothing is enabled. Reply: as GET_INFO.
	 */
	UPMU_CMD_DISABLE,
	/*
	 * CAP_PERFMON. Request: GROUP*, STOP_WATCHDOG, FD, DRY_RUN. Makes every thread of the caller,
	 * and every later descendant, a member of a new lease. All groups name the same events, each
	 * encoded for its own CPUs. The lease ends with its last member. With FD, an unattached
	 * descriptor of /dev/upmu, the caller's threads leave when the last descriptor that it
	 * attached is closed, unless it has called exec. A member with no descriptor attached leaves
	 * its old lease for the new one. Reply: as GET_INFO.
	 */
	UPMU_CMD_LEASE,
	/*
	 * CAP_PERFMON. Request: CPUS. Waits until every lease that has ended is released, then
	 * interrupts the held cores in CPUS (none if absent) to read their registers back.
	 * Reply: as GET_INFO; FAULT_LEASE and FAULT_INDEX once a member has died so.
	 */
	UPMU_CMD_AUDIT,
	/* Sent to UPMU_GENL_GROUP in every network namespace: CPU, GENERATION. */
	UPMU_CMD_CHANGED,
	UPMU_CMD_COUNT
};

/* A star in the lists above marks an attribute that repeats. */
enum upmu_attr {
	UPMU_A_UNSPEC,
	UPMU_A_PAD,
	UPMU_A_VERSION, /* string: the module's release */
	UPMU_A_FAMILY, /* u32: enum upmu_pmu_family */
	UPMU_A_REASON, /* string: why there is no usable PMU, and the cure */
	UPMU_A_MODE, /* u32: enum upmu_mode */
	UPMU_A_CHANGES, /* u32: UPMU_CHANGED_* that are in force now */
	UPMU_A_MAX_THREADS, /* u32: members of all leases together */
	UPMU_A_READERS, /* u32: descriptors attached to the machine-wide page */
	UPMU_A_PID, /* u32: in the caller's pid namespace; 0 if it has no number there */
	UPMU_A_LEASE, /* u32: a lease's number, never 0 */
	UPMU_A_CPU, /* u32 */
	UPMU_A_STATE, /* u32: enum upmu_state */
	UPMU_A_CAUSE, /* u32: enum upmu_cause */
	UPMU_A_GENERATION, /* u32: changes whenever the core's state does */
	/*
	 * u32: MIDR_EL1 less variant and revision; on x86, CPUID.1AH:EAX[31:24] or 0, but 0x120 for
	 * the low-power cores of Arrow Lake-H
	 */
	UPMU_A_CORE_TYPE,
	UPMU_A_GENERAL, /* u32: how many general counters the core has */
	UPMU_A_FIXED, /* u32: how many fixed ones, the Arm cycle counter among them */
	UPMU_A_LAYOUT, /* u32: names one list of events, indexes and widths; never 0 or reused */
	UPMU_A_CPUS, /* binary: CPU n is bit n % 8 of byte n / 8 */
	UPMU_A_EVENT, /* nested: enum upmu_event_attr */
	UPMU_A_THREADS, /* u32: members now */
	UPMU_A_REFUSED, /* u32: threads that could not join because of MAX_THREADS */
	UPMU_A_GROUP, /* nested: CPUS (absent: all, later ones too), EVENT* (none: defaults) */
	UPMU_A_STOP_WATCHDOG, /* flag */
	UPMU_A_FORCE, /* flag */
	UPMU_A_FD, /* u32 */
	UPMU_A_FAULT_LEASE, /* u32: the last lease of which a member died on a PMU instruction */
	UPMU_A_FAULT_INDEX, /* u32: the index that it read, or UPMU_INDEX_NONE */
	/*
	 * flag: refuse as the request would be refused for its events, its CPUs and the mode, but take
	 * nothing. So it cannot tell whether something else has the counters, or whether they count.
	 */
	UPMU_A_DRY_RUN,
	UPMU_A_COUNT
};

enum upmu_event_attr {
	UPMU_E_UNSPEC,
	UPMU_E_PAD,
	UPMU_E_NAME, /* string: printable ASCII, given back unchanged */
	UPMU_E_TYPE, /* u32: PERF_TYPE_HARDWARE, PERF_TYPE_HW_CACHE or PERF_TYPE_RAW */
	UPMU_E_CONFIG, /* u64: as perf_event_attr.config, with no PMU type in the upper half */
	UPMU_E_FILTER, /* u32: UPMU_FILTER_*, at least one */
	UPMU_E_CODE, /* u64, replies only: the raw config that TYPE and CONFIG came to */
	UPMU_E_INDEX, /* u32, replies only: see UPMU_INDEX_* */
	UPMU_E_WIDTH, /* u32, replies only: the bits of a bare read that count */
	UPMU_E_COUNT
};

#define UPMU_FILTER_USER 0x1
#define UPMU_FILTER_KERNEL 0x2

/* On x86 an index is RDPMC's operand. On arm64, index n below 31 is PMEVCNTR<n>_EL0. */
#define UPMU_INDEX_INTEL_FIXED 0x40000000 /* plus the fixed counter's number */
#define UPMU_INDEX_ARM_CYCLES 31 /* PMCCNTR_EL0 */
#define UPMU_INDEX_APPLE 0x100 /* plus n, for PMC<n> */
#define UPMU_INDEX_NONE 0xffffffff /* a write, or a register that is no counter */

#define UPMU_CHANGED_ACCESS 0x1 /* every process may read the counters */
#define UPMU_CHANGED_RDPMC 0x2 /* sysfs rdpmc was set to 2 */
#define UPMU_CHANGED_WATCHDOG 0x4 /* kernel.nmi_watchdog was set to 0 */
#define UPMU_CHANGED_FIRMWARE 0x8 /* counters that firmware or another driver ran are stopped */

enum upmu_pmu_family {
	UPMU_FAMILY_NONE,
	UPMU_FAMILY_PMUV3,
	UPMU_FAMILY_INTEL,
	UPMU_FAMILY_AMD,
	UPMU_FAMILY_APPLE,
};

enum upmu_mode {
	UPMU_MODE_IDLE,
	UPMU_MODE_MACHINE,
	UPMU_MODE_LEASES,
};

enum upmu_state {
	UPMU_STATE_FREE, /* perf has it */
	UPMU_STATE_HELD,
	UPMU_STATE_OFFLINE,
	UPMU_STATE_DEAD, /* was held or should be, and does not count: see the cause */
};

enum upmu_cause {
	UPMU_CAUSE_NONE,
	UPMU_CAUSE_PERF, /* a pinned perf event has the counters */
	UPMU_CAUSE_WATCHDOG, /* the NMI watchdog has them */
	UPMU_CAUSE_REGISTERS, /* something else wrote the PMU's registers */
	UPMU_CAUSE_ACCESS, /* sysfs rdpmc was changed */
	UPMU_CAUSE_FAILED, /* the core could not be taken when it came online */
	UPMU_CAUSE_UNBACKED, /* a counter did not count when the core came online */
};

/*
 * Opening /dev/upmu attaches the descriptor to the caller's lease, or else to machine-wide mode if
 * that is on, or else to nothing (see UPMU_CMD_LEASE). An attached descriptor maps, read-only and
 * shared, a struct upmu_page followed by one struct upmu_slot per possible CPU.
 *
 * Only its own CPU writes a slot, with interrupts off. So what a thread reads from a slot is
 * consistent if, afterwards, the sequence is the same and the thread is still on that CPU.
 *
 * On the machine-wide page a slot describes its core. On a lease's page it describes the member
 * that runs there, and generation, switches, crossings, stamp and base move with the thread.
 */
struct upmu_slot {
	__u32 sequence; /* changes whenever anything else here does */
	__u32 layout; /* what is being counted; 0 if nothing is, and then a read may fault */
	__u32 generation; /* counts taken under different generations cannot be compared */
	__u32 switches; /* context switches; a lease's counts stay right across them */
	__u32 crossings; /* lease only: moves between different core types */
	__u32 reserved0;
	__u64 stamp; /* TSC or CNTVCT_EL0 when base was taken */
	/*
	 * Event i's full 64-bit count at that time. It is taken anew at every switch and, for a
	 * 32-bit counter, in the interrupt that follows each wrap. Its low bits are the counter's,
	 * so the count now is base + ((read - base) & mask). Not kept up for 64-bit counters.
	 */
	__u64 base[UPMU_MAX_EVENTS];
	__u64 reserved1[28];
};

#define UPMU_PAGE_MAGIC 0x756d7075

struct upmu_page {
	__u32 magic;
	__u32 size; /* bytes in all, slots included */
	__u32 nr_slots;
	__u32 lease; /* 0 on the machine-wide page */
	__u32 reserved[124];
	struct upmu_slot slot[];
};

#endif
