// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "diagnose.h"

/* The last place is shared by whatever does not fit; a problem there is never overwritten. */
__attribute__((format(printf, 5, 6))) static void report(struct diagnosis *d,
							 enum finding_level level,
							 const char *check, const char *cure,
							 const char *format, ...)
{
	struct finding *finding;
	va_list args;

	if (d->count < MAX_FINDINGS)
		d->count++;
	else if (level != LEVEL_PROBLEM)
		return;
	finding = &d->finding[d->count - 1];
	finding->check = check;
	finding->level = level;
	snprintf(finding->cure, sizeof(finding->cure), "%s", cure);
	va_start(args, format);
	vsnprintf(finding->text, sizeof(finding->text), format, args);
	va_end(args);
}

/* The library's and the module's sentences are "the cause; the cure". */
static void report_sentence(struct diagnosis *d, enum finding_level level, const char *check,
			    const char *prefix, const char *sentence)
{
	const char *cure = strstr(sentence, "; ");

	report(d, level, check, cure ? cure + 2 : "", "%s%.*s", prefix,
	       (int)(cure ? (size_t)(cure - sentence) : strlen(sentence)), sentence);
}

static bool module_usable(const struct facts *f)
{
	return !f->module_error && f->state.info.family != UPMU_FAMILY_NONE;
}

static void check_pmu(struct diagnosis *d, const struct facts *f)
{
	bool not_described = !f->x86 && f->device_tree && !f->device_tree_pmu;

	if (*f->pmus) {
		report(d, LEVEL_OK, "pmu", "", "the kernel drives %s", f->pmus);
		if (f->hypervisor)
			report(d, LEVEL_NOTE, "hypervisor", "",
			       "a hypervisor provides the counters: a read may trap, and an event "
			       "may always read 0");
		return;
	}
	report(d, LEVEL_PROBLEM, "pmu",
	       f->hypervisor || not_described ?
		       "" :
		       "see why with 'sudo dmesg | grep -i -e pmu -e perf'",
	       "the kernel found no PMU, so only software events and clocks can be counted");
	if (f->hypervisor)
		report(d, LEVEL_PROBLEM, "hypervisor",
		       "turn on its virtual PMU (QEMU with KVM: '-cpu host,pmu=on'), or use a "
		       "bare-metal machine",
		       "the hypervisor gives this virtual machine no PMU");
	if (not_described)
		report(d, LEVEL_PROBLEM, "device-tree",
		       f->hypervisor ? "the hypervisor adds one with its virtual PMU" :
				       "boot with a device tree or overlay that has an "
				       "\"arm,armv8-pmuv3\" node with the PMU's interrupt",
		       "the device tree has no PMU node");
}

static void check_apple(struct diagnosis *d, const struct facts *f)
{
	if (!f->apple && f->state.info.family != UPMU_FAMILY_APPLE)
		return;
	report(d, LEVEL_NOTE, "apple",
	       module_usable(f) ?
		       "" :
		       "to try it all the same, run 'sudo modprobe -r upmu; sudo modprobe upmu apple=1'",
	       "Apple cores have no PMCCNTR_EL0; support for their own counters is off by default, "
	       "behind the module parameter apple=1; it has never run on hardware, and sets PMCR0 "
	       "bit 30, which may let a reader reprogram the PMU");
}

static void check_signature(struct diagnosis *d, const struct facts *f)
{
	const char *why = f->lockdown ? "lockdown is on" : "module.sig_enforce is set";

	if (!f->lockdown && !f->signatures_enforced)
		return;
	report(d, f->module_signed ? LEVEL_NOTE : LEVEL_PROBLEM, "secure-boot",
	       "install it through DKMS, which signs it, then run 'sudo mokutil --import "
	       "/var/lib/dkms/mok.pub' (Ubuntu: /var/lib/shim-signed/mok/MOK.der) and reboot",
	       "%s, so the kernel rejects a module unless an enrolled key has signed it",
	       f->secure_boot ? "Secure Boot is on" : why);
}

static void explain_absent_module(struct diagnosis *d, const struct facts *f)
{
	bool wrong_kernel = *f->module_release && strcmp(f->module_release, f->release) != 0;
	char cure[sizeof(d->finding->cure)];

	if (wrong_kernel)
		*cure = 0;
	else if (f->module_installed)
		snprintf(cure, sizeof(cure), "run 'sudo modprobe upmu'");
	else if (*f->module_file)
		snprintf(cure, sizeof(cure), "run 'sudo insmod %.400s'", f->module_file);
	else
		snprintf(
			cure, sizeof(cure),
			"in upmu's source folder, run 'make module' and 'sudo insmod build/upmu.ko'");
	report(d, LEVEL_PROBLEM, "module", cure, "the module is not loaded");
	if (wrong_kernel)
		report(d, LEVEL_PROBLEM, "module-kernel",
		       "install this kernel's headers, then run 'sudo dkms autoinstall' or 'make "
		       "module'",
		       "upmu.ko was built for Linux %s, but this is %s", f->module_release,
		       f->release);
	check_signature(d, f);
	if (f->modules_disabled)
		report(d, LEVEL_PROBLEM, "modules-disabled",
		       "run 'echo upmu | sudo tee /etc/modules-load.d/upmu.conf' and reboot",
		       "kernel.modules_disabled is 1, so no module can be loaded any more");
}

static void check_device(struct diagnosis *d, const struct facts *f)
{
	char cure[sizeof(d->finding->cure)];

	if (f->device_error == ENOENT) {
		snprintf(cure, sizeof(cure),
			 "run 'sudo mknod -m 444 " UPMU_DEVICE " c %s', or start the container "
			 "with '--device " UPMU_DEVICE "'",
			 *f->device_number ? f->device_number :
					     "10 $(grep -w upmu /proc/misc | cut -c1-3)");
		report(d, LEVEL_PROBLEM, "device", cure,
		       UPMU_DEVICE " is missing, so the library cannot use the module");
	} else if (f->device_error) {
		report(d, LEVEL_PROBLEM, "device",
		       "run 'sudo chmod a+r " UPMU_DEVICE
		       "', or start the container with '--device " UPMU_DEVICE "'",
		       "this process may not read " UPMU_DEVICE
		       ", so the library cannot use the module");
	}
}

static void check_module(struct diagnosis *d, const struct facts *f)
{
	const struct upmu_info *info = &f->state.info;

	if (f->module_error == ENOENT) {
		explain_absent_module(d, f);
	} else if (!module_usable(f)) {
		report_sentence(d, LEVEL_PROBLEM, "module", "",
				f->module_error ? f->module_sentence : info->reason);
	} else {
		report(d, LEVEL_OK, "module", "", "release %s is loaded, for %s counters%s",
		       info->version, state_family_name(info->family),
		       info->mode == UPMU_MODE_IDLE ?
			       "; it is idle until 'upmu enable' or 'upmu run'" :
			       "");
		check_device(d, f);
	}
}

static void check_dead_cores(struct diagnosis *d, const struct state *state)
{
	struct upmu_cpus done = { 0 };

	for (int i = 0; i < state->nr_cores; i++) {
		const struct upmu_core_info *core = &state->core[i];
		const struct state_cause *cause = state_cause(core->cause);
		struct upmu_cpus alike = { 0 };
		char list[CPU_LIST_SIZE];

		if (core->state != UPMU_STATE_DEAD || upmu_cpus_has(&done, core->cpu))
			continue;
		for (const struct upmu_core_info *c = core; c < state->core + state->nr_cores;
		     c++) {
			if (c->state == UPMU_STATE_DEAD && c->cause == core->cause) {
				upmu_cpus_add(&alike, c->cpu);
				upmu_cpus_add(&done, c->cpu);
			}
		}
		report(d, LEVEL_PROBLEM, "dead-core", cause->cure, "CPU %s: dead, since %s",
		       upmu_cpus_format(&alike, list, sizeof(list)), cause->text);
	}
}

/* perf is the fallback, so its faults matter less where the module works. */
static void check_perf(struct diagnosis *d, const struct facts *f)
{
	enum finding_level level = module_usable(f) ? LEVEL_NOTE : LEVEL_PROBLEM;

	if (!f->perf_error)
		report(d, LEVEL_OK, "perf", "", "this process may open perf events");
	else if (f->perf_error == EACCES && f->paranoid > 2)
		report(d, level, "paranoid", "run 'sudo sysctl kernel.perf_event_paranoid=2'",
		       "kernel.perf_event_paranoid is %d, which denies this process all perf events",
		       f->paranoid);
	else if (f->seccomp)
		report(d, level, "seccomp",
		       "allow that call: for Docker, '--cap-add PERFMON'; for systemd, "
		       "'SystemCallFilter=perf_event_open'",
		       "a seccomp filter, as in a container, forbids perf_event_open");
	else if (f->perf_error == ENOSYS)
		report(d, level, "perf", "boot a kernel that has CONFIG_PERF_EVENTS",
		       "this kernel has no perf_event_open");
	else
		report(d, level, "perf", "look for a security module's denial in 'sudo dmesg'",
		       "perf_event_open fails (%s)", strerror(f->perf_error));
}

static void check_settings(struct diagnosis *d, const struct facts *f)
{
	if (!*f->pmus)
		return;
	if (f->x86 && f->watchdog == 1)
		report(d, LEVEL_NOTE, "watchdog",
		       "give 'upmu enable' or 'upmu run' the option --stop-watchdog",
		       "the NMI watchdog holds a counter, so the module cannot take its cores");
	if (f->rdpmc == 0)
		report(d, LEVEL_PROBLEM, "rdpmc",
		       "run 'echo 1 | sudo tee /sys/bus/event_source/devices/cpu*/rdpmc'",
		       "sysfs rdpmc is 0, which forbids RDPMC to every process");
	if (f->rdpmc == 2 && !(f->state.info.changes & UPMU_CHANGED_RDPMC) &&
	    f->state.info.mode != UPMU_MODE_MACHINE)
		report(d, LEVEL_NOTE, "rdpmc",
		       "run 'echo 1 | sudo tee /sys/bus/event_source/devices/cpu*/rdpmc'",
		       "sysfs rdpmc is 2, which lets every process read perf's counters");
	if (f->state.info.changes & UPMU_CHANGED_FIRMWARE)
		report(d, LEVEL_NOTE, "firmware",
		       "turn off processor power and utilisation monitoring in the firmware's set-up",
		       "the module has stopped counters that firmware or another driver had enabled; their owner may misjudge the load, or take them back");
	if (f->user_access == 0 && !module_usable(f))
		report(d, LEVEL_NOTE, "user-access", "run 'sudo sysctl kernel.perf_user_access=1'",
		       "kernel.perf_user_access is 0, so each read through perf is a system call");
}

static void check_ticks(struct diagnosis *d, const struct facts *f)
{
	if (f->ticks_invariant)
		report(d, LEVEL_OK, "ticks", "", "ticks run at a constant rate");
	else
		report(d, LEVEL_NOTE, "ticks",
		       f->hypervisor ?
			       "time with upmu_monotonic_ns(), or give QEMU '-cpu host,+invtsc'" :
			       "time with upmu_monotonic_ns()",
		       "the TSC is not invariant: its rate may follow the core's, or stop in idle");
}

static enum known_verdict judge_loop(const struct loop_result *loop, enum known_event event)
{
	return known_judge(event, loop->least[event], KNOWN_ROUNDS,
			   loop->with_kernel & 1U << event);
}

static bool same_story(const struct loop_result *a, const struct loop_result *b)
{
	if (a->outcome != b->outcome || a->source != b->source || a->asked != b->asked ||
	    strcmp(a->why, b->why) != 0)
		return false;
	for (int event = 0; event < KNOWN_EVENTS; event++) {
		if (a->asked >> event & 1 && judge_loop(a, event) != judge_loop(b, event))
			return false;
	}
	return true;
}

static void report_counts(struct diagnosis *d, const struct facts *f,
			  const struct loop_result *loop, const char *cpus)
{
	const char *cure = f->hypervisor ? "the hypervisor does not provide it: use another event, "
					   "or a bare-metal machine" :
					   "check that the firmware leaves the PMU to Linux, and "
					   "'lsmod' for other counter modules";
	char right[64];
	int used = 0;

	for (int event = 0; event < KNOWN_EVENTS; event++) {
		const char *name = known_event_names[event];
		enum known_verdict verdict = judge_loop(loop, event);

		if (!(loop->asked >> event & 1))
			continue;
		if (verdict == KNOWN_RIGHT)
			used += snprintf(right + used, sizeof(right) - used, "%s%s:%s",
					 used ? ", " : "", name,
					 loop->with_kernel >> event & 1 ? "uk" : "u");
		else if (verdict == KNOWN_ZERO)
			report(d, LEVEL_PROBLEM, "dead-event", cure,
			       "%s%s is dead: it reads 0 over a known loop", cpus, name);
		else if (verdict == KNOWN_WRONG)
			report(d, LEVEL_PROBLEM, "wrong-count", cure,
			       "%s%s reads %" PRIu64 " over a loop of %d instructions", cpus, name,
			       loop->least[event], 2 * KNOWN_ROUNDS);
		else
			report(d, LEVEL_PROBLEM, "loop",
			       "see who holds the core in 'upmu status', and what runs there in 'top'",
			       "%severy sample of %s was flagged", cpus, name);
	}
	if (*loop->why)
		report_sentence(d, LEVEL_PROBLEM, "dead-event", cpus, loop->why);
	if (used)
		report(d, LEVEL_OK, "loop", "", "%sa known loop counts right through %s (%s)", cpus,
		       upmu_source_name(loop->source), right);
}

/* The guest's kernel can neither see nor mend what such a host does. */
static const char *crash_cure(const struct facts *f, const struct loop_result *loop)
{
	if (loop->outcome == LOOP_UNDEFINED && f->hypervisor && !f->x86)
		return "a KVM host with Linux 5.17 to 6.3 takes user access away: update it to Linux 6.4, "
		       "or boot it with kvm-arm.mode=nvhe; or use perf without the module, with "
		       "kernel.perf_user_access=0";
	return "look for a dead core in 'sudo upmu status'";
}

static void report_loop(struct diagnosis *d, const struct facts *f, const struct loop_result *loop,
			const char *cpus)
{
	switch (loop->outcome) {
	case LOOP_COUNTED:
		report_counts(d, f, loop, cpus);
		break;
	case LOOP_NOTHING_KNOWN:
		report(d, LEVEL_NOTE, "loop",
		       "add cycles or instructions to the events, or run 'sudo upmu run -- upmu doctor'",
		       "%snot checked: held for events of unknown count, or for another's lease",
		       cpus);
		break;
	case LOOP_OUT_OF_REACH:
		report(d, LEVEL_NOTE, "loop", "run 'upmu doctor' outside this cpuset",
		       "%snot checked: this process may not run there", cpus);
		break;
	case LOOP_FAILED:
		report_sentence(d, module_usable(f) && f->perf_error ? LEVEL_NOTE : LEVEL_PROBLEM,
				"loop", cpus, loop->why);
		break;
	case LOOP_CRASHED:
	case LOOP_UNDEFINED:
		report(d, LEVEL_PROBLEM, "loop", crash_cure(f, loop),
		       "%sthe known loop was killed (%s)", cpus, loop->why);
		break;
	case LOOP_TIMED_OUT:
		report(d, LEVEL_PROBLEM, "loop",
		       "find the real-time task there with 'ps -eLo psr,cls,pid,comm'",
		       "%sthe known loop got no turn in %d seconds", cpus, LOOP_SECONDS);
		break;
	}
}

static void check_loops(struct diagnosis *d, const struct facts *f)
{
	struct upmu_cpus done = { 0 };

	for (int i = 0; i < f->nr_loops; i++) {
		char list[CPU_LIST_SIZE], prefix[CPU_LIST_SIZE + 8];
		struct upmu_cpus alike = { 0 };

		if (upmu_cpus_has(&done, f->loop[i].cpu))
			continue;
		for (int n = i; n < f->nr_loops; n++) {
			if (same_story(&f->loop[i], &f->loop[n])) {
				upmu_cpus_add(&alike, f->loop[n].cpu);
				upmu_cpus_add(&done, f->loop[n].cpu);
			}
		}
		snprintf(prefix, sizeof(prefix),
			 "CPU %s: ", upmu_cpus_format(&alike, list, sizeof(list)));
		report_loop(d, f, &f->loop[i], prefix);
	}
}

void diagnose(struct diagnosis *diagnosis, const struct facts *facts)
{
	diagnosis->count = 0;
	check_pmu(diagnosis, facts);
	check_module(diagnosis, facts);
	check_apple(diagnosis, facts);
	check_dead_cores(diagnosis, &facts->state);
	check_perf(diagnosis, facts);
	check_settings(diagnosis, facts);
	check_ticks(diagnosis, facts);
	check_loops(diagnosis, facts);
}
