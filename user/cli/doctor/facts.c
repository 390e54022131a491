// SPDX-License-Identifier: MIT
#include <errno.h>
#include <glob.h>
#include <libgen.h>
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
#include "util/infile.h"

#define DEVICE_TREE "/sys/firmware/devicetree/base"
#define LARGEST_FILE (1 << 28)
#define SIGNATURE_MARK "~Module signature appended~"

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

/* A compressed module hides both; its folder has told its release. */
static void inspect_module(struct facts *facts)
{
	struct upmu_infile file = read_file(facts->module_file);
	const char *magic = find_bytes(file, "vermagic=");

	if (magic) {
		magic += strlen("vermagic=");
		snprintf(facts->module_release, sizeof(facts->module_release), "%.*s",
			 (int)strcspn(magic, " "), magic);
	}
	facts->module_signed = find_bytes(file, SIGNATURE_MARK);
	free(file.data);
}

static void find_installed_module(struct facts *facts, const char *root)
{
	size_t skip = strlen(root) + strlen("/lib/modules/");
	glob_t paths;

	glob_under(&paths, root, "/lib/modules/*/{,*/,*/*/}upmu.ko*");
	for (size_t i = 0; !facts->module_installed && i < paths.gl_pathc; i++) {
		const char *release = paths.gl_pathv[i] + skip;

		snprintf(facts->module_release, sizeof(facts->module_release), "%.*s",
			 (int)strcspn(release, "/"), release);
		facts->module_installed = !strcmp(facts->module_release, facts->release);
		if (facts->module_installed)
			snprintf(facts->module_file, sizeof(facts->module_file), "%s",
				 paths.gl_pathv[i]);
	}
	globfree(&paths);
}

static void read_module_files(struct facts *facts, const char *root)
{
	struct upmu_infile number = read_first(root, "/sys/class/misc/upmu/dev");
	struct upmu_infile boot = read_first(root, "/sys/firmware/efi/efivars/SecureBoot-*");
	const char *lockdown = "/sys/kernel/security/lockdown";
	char *colon = number.data ? strchr(number.data, ':') : NULL;

	find_installed_module(facts, root);
	if (*facts->module_file)
		inspect_module(facts);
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
	const char *top = DEVICE_TREE "/compatible",
		   *dmi = "/sys/class/dmi/id/{sys_vendor,product_name}";
	static const char *const virtual_marks[] = { "QEMU",	       "KVM",
						     "VMware",	       "Virtual",
						     "Compute Engine", "Parallels" };

	facts->device_tree = any_holds(root, top, ",");
	facts->device_tree_pmu =
		any_has(root, DEVICE_TREE "/{*,*/*}/compatible", find_core_pmu, "-pmu");
	facts->apple = any_holds(root, top, "apple,arm-platform");
	facts->hypervisor = any_holds(root, top, "linux,dummy-virt") ||
			    any_holds(root, DEVICE_TREE "/hypervisor/compatible", ",") ||
			    any_holds(root, "/sys/hypervisor/type", "xen");
	for (size_t i = 0; i < ARRAY_SIZE(virtual_marks); i++)
		facts->hypervisor |= any_holds(root, dmi, virtual_marks[i]);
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
	unsigned int eax, ebx, ecx = 0, edx;

	__get_cpuid(1, &eax, &ebx, &ecx, &edx);
	facts->hypervisor = ecx >> 31;
	facts->x86 = true;
#endif
	for (int i = 0; i < topology->count; i++)
		used += snprintf(facts->pmus + used, sizeof(facts->pmus) - used, "%s%.60s",
				 i ? ", " : "", topology->type[i].name);
	facts->ticks_invariant = upmu_ticks_invariant();
}

void facts_gather(struct facts *facts, const struct upmu_cpus *cpus)
{
	struct upmu_cpus unshielded;
	struct utsname system;

	memset(facts, 0, sizeof(*facts));
	uname(&system);
	snprintf(facts->release, sizeof(facts->release), "%s", system.release);
	find_built_module(facts);
	facts_read_files(facts, "");
	ask_cpu(facts);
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
