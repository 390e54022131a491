// SPDX-License-Identifier: MIT
#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <libkmod.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "facts.h"
#include "lib/macros.h"
#include "selftest/child.h"
#include "util/alloc.h"
#include "util/infile.h"

#define DEVICE_TREE "/sys/firmware/devicetree/base"
#define DMI "/sys/class/dmi/id/{sys_vendor,product_name}"
#define LARGEST_FILE (1 << 20)

/* The data is NULL if the file could not be read. */
static struct upmu_infile read_file(const char *path)
{
	struct upmu_infile file;

	upmu_infile_read(&file, path, LARGEST_FILE, "");
	return file;
}

static const char *find_bytes(struct upmu_infile file, const char *text)
{
	return file.data ? memmem(file.data, file.size, text, strlen(text)) : NULL;
}

static void glob_under(glob_t *paths, const char *root, const char *pattern)
{
	char full[PATH_MAX];

	snprintf(full, sizeof(full), "%s%s", root, pattern);
	*paths = (glob_t){ 0 };
	glob(full, GLOB_BRACE, NULL, paths);
}

static struct upmu_infile read_first(const char *root, const char *pattern)
{
	struct upmu_infile file = { 0 };
	glob_t paths;

	glob_under(&paths, root, pattern);
	if (paths.gl_pathc)
		file = read_file(paths.gl_pathv[0]);
	globfree(&paths);
	return file;
}

static bool any_has(const char *root, const char *pattern,
		    const char *(*find)(struct upmu_infile, const char *), const char *text)
{
	bool found = false;
	glob_t paths;

	glob_under(&paths, root, pattern);
	for (size_t i = 0; !found && i < paths.gl_pathc; i++) {
		struct upmu_infile file = read_file(paths.gl_pathv[i]);

		found = find(file, text);
		free(file.data);
	}
	globfree(&paths);
	return found;
}

static bool any_holds(const char *root, const char *pattern, const char *text)
{
	return any_has(root, pattern, find_bytes, text);
}

static int read_setting(const char *root, const char *pattern)
{
	struct upmu_infile file = read_first(root, pattern);
	int value = file.size ? (int)strtol(file.data, NULL, 10) : FACT_UNKNOWN;

	free(file.data);
	return value;
}

/* libkmod reads compressed modules too. */
static void inspect_module(struct facts *facts, struct kmod_module *module)
{
	struct kmod_list *list = NULL, *entry;

	kmod_module_get_info(module, &list);
	kmod_list_foreach(entry, list) {
		const char *key = kmod_module_info_get_key(entry);
		const char *value = kmod_module_info_get_value(entry);

		if (!strcmp(key, "vermagic"))
			snprintf(facts->module_release, sizeof(facts->module_release), "%.*s",
				 (int)strcspn(value, " "), value);
		if (!strcmp(key, "sig_id"))
			facts->module_signed = true;
	}
	kmod_module_info_free_list(list);
}

/* Inspects the file or, if that is NULL, what modprobe would find in this kernel's folder. */
static bool find_module(struct facts *facts, const char *folder, const char *file)
{
	struct kmod_ctx *kmod = kmod_new(folder, (const char *[]){ NULL });
	struct kmod_module *module = NULL;
	bool found;

	if (!kmod)
		return false;
	kmod_set_log_priority(kmod, 0);
	if (file)
		kmod_module_new_from_path(kmod, file, &module);
	else
		kmod_module_new_from_name(kmod, "upmu", &module);
	found = module && kmod_module_get_path(module);
	if (found)
		inspect_module(facts, module);
	kmod_module_unref(module);
	kmod_unref(kmod);
	return found;
}

/* This kernel's copy; else the one beside the tool; else another kernel's, to say so. */
static void find_any_module(struct facts *facts, const char *root)
{
	char *own = upmu_xasprintf("%s/lib/modules/%s", root, facts->release);
	glob_t kernels;

	facts->module_installed = find_module(facts, own, NULL);
	free(own);
	if (facts->module_installed ||
	    (*facts->module_file && find_module(facts, NULL, facts->module_file)))
		return;
	glob_under(&kernels, root, "/lib/modules/*");
	for (size_t i = 0; i < kernels.gl_pathc; i++)
		find_module(facts, kernels.gl_pathv[i], NULL);
	globfree(&kernels);
}

static void read_module_files(struct facts *facts, const char *root)
{
	struct upmu_infile number = read_first(root, "/sys/class/misc/upmu/dev");
	struct upmu_infile boot = read_first(root, "/sys/firmware/efi/efivars/SecureBoot-*");
	const char *lockdown = "/sys/kernel/security/lockdown";
	char *colon = number.data ? strchr(number.data, ':') : NULL;

	find_any_module(facts, root);
	/* An EFI variable starts with four bytes of attributes. */
	facts->secure_boot = boot.size == 5 && boot.data[4] == 1;
	facts->lockdown =
		any_holds(root, lockdown, "[integrity]") || any_holds(root, lockdown, "[confid");
	facts->signatures_enforced =
		any_holds(root, "/sys/module/module/parameters/sig_enforce", "Y");
	facts->modules_disabled = read_setting(root, "/proc/sys/kernel/modules_disabled") == 1;
	if (colon) {
		*colon = ' ';
		snprintf(facts->device_number, sizeof(facts->device_number), "%.*s",
			 (int)strcspn(number.data, "\n"), number.data);
	}
	free(number.data);
	free(boot.data);
}

/* Power management units are called "-pmu" too, but not by the makers of cores. */
static const char *find_core_pmu(struct upmu_infile file, const char *suffix)
{
	static const char *const makers[] = { "arm,",	 "apm,",    "apple,", "brcm,",
					      "cavium,", "nvidia,", "qcom," };

	for (size_t i = 0; i < ARRAY_SIZE(makers); i++) {
		if (find_bytes(file, makers[i]))
			return find_bytes(file, suffix);
	}
	return NULL;
}

static void read_firmware_files(struct facts *facts, const char *root)
{
	/* A later one is more exact. */
	static const struct {
		const char *files, *text, *name;
	} marks[] = {
		{ DEVICE_TREE "/compatible", "linux,dummy-virt", "unknown" },
		{ DEVICE_TREE "/hypervisor/compatible", ",", "unknown" },
		{ DMI, "Virtual", "unknown" },
		{ "/sys/hypervisor/type", "xen", "Xen" },
		{ DMI, "QEMU", "QEMU" },
		{ DMI, "KVM", "KVM" },
		{ DMI, "VMware", "VMware" },
		{ DMI, "Compute Engine", "Compute Engine" },
		{ DMI, "Parallels", "Parallels" },
	};
	const char *top = DEVICE_TREE "/compatible";

	facts->device_tree = any_holds(root, top, ",");
	facts->device_tree_pmu =
		any_has(root, DEVICE_TREE "/{*,*/*}/compatible", find_core_pmu, "-pmu");
	facts->apple = any_holds(root, top, "apple,arm-platform");
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		if (any_holds(root, marks[i].files, marks[i].text))
			facts->hypervisor = marks[i].name;
	}
}

void facts_read_files(struct facts *facts, const char *root)
{
	read_module_files(facts, root);
	read_firmware_files(facts, root);
	facts->seccomp = any_holds(root, "/proc/self/status", "Seccomp:\t2");
	facts->paranoid = read_setting(root, "/proc/sys/kernel/perf_event_paranoid");
	facts->watchdog = read_setting(root, "/proc/sys/kernel/nmi_watchdog");
	facts->user_access = read_setting(root, "/proc/sys/kernel/perf_user_access");
	facts->rdpmc = read_setting(root, "/sys/bus/event_source/devices/cpu*/rdpmc");
}

/* In a child, since a seccomp filter may kill the caller. */
static int try_perf(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.exclude_kernel = 1,
	};
	pid_t child = child_fork();
	int status;

	if (!child)
		_exit(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0 ? errno : 0);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return errno;
	return WIFEXITED(status) ? WEXITSTATUS(status) : FACT_KILLED;
}

/* In a build folder, bin/upmu has upmu.ko one level up. */
static void find_built_module(struct facts *facts)
{
	char *tool = realpath("/proc/self/exe", NULL);
	const char *folder = tool ? dirname(dirname(tool)) : "/";

	snprintf(facts->module_file, sizeof(facts->module_file), "%s/upmu.ko",
		 strcmp(folder, "/") ? folder : "");
	if (access(facts->module_file, R_OK))
		*facts->module_file = 0;
	free(tool);
}

static void ask_cpu(struct facts *facts)
{
	const struct upmu_topology *topology = upmu_topology();
	int used = 0;
#ifdef __x86_64__
	static unsigned int vendor[4];
	unsigned int eax, ebx, ecx, edx;

	__cpuid(0x40000000, eax, vendor[0], vendor[1], vendor[2]);
	__cpuid(1, eax, ebx, ecx, edx);
	facts->hypervisor = ecx >> 31 ? (const char *)vendor : NULL;
	facts->x86 = true;
#endif
	for (int i = 0; i < topology->count; i++)
		used += snprintf(facts->pmus + used, sizeof(facts->pmus) - used, "%s%.60s",
				 i ? ", " : "", topology->type[i].name);
	facts->ticks_invariant = upmu_ticks_invariant();
}

void facts_read_machine(struct facts *facts)
{
	struct utsname system;

	memset(facts, 0, sizeof(*facts));
	uname(&system);
	snprintf(facts->release, sizeof(facts->release), "%s", system.release);
	find_built_module(facts);
	facts_read_files(facts, "");
	ask_cpu(facts);
}

void facts_gather(struct facts *facts, const struct upmu_cpus *cpus)
{
	struct upmu_cpus unshielded;

	facts_read_machine(facts);
	facts->perf_error = try_perf();
	facts->device_error = access(UPMU_DEVICE, R_OK) ? errno : 0;

	state_audit(cpus);
	facts->module_error = -state_read(&facts->state, cpus);
	if (facts->module_error)
		snprintf(facts->module_sentence, sizeof(facts->module_sentence), "%s",
			 upmu_error());
	if (!*facts->pmus)
		return;
	state_unshielded_cpus(&unshielded);
	if (!cpus)
		cpus = &unshielded;
	facts->loop = loop_count(cpus);
	facts->nr_loops = upmu_cpus_count(cpus);
}

void facts_free(struct facts *facts)
{
	state_free(&facts->state);
	free(facts->loop);
}
