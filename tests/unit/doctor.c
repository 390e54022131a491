// SPDX-License-Identifier: MIT
/* The doctor's conclusions, from made-up facts and from a made-up root folder. */
#include <errno.h>
#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <cmocka.h>

#include "cli/doctor/diagnose.h"

#define TEST(name) static void name(void **state __attribute__((unused)))
#define PUT(path, bytes) put_file(path, bytes, sizeof(bytes) - 1)
/* Signer, key, signature, then struct module_signature with their lengths. */
#define SIGNATURE "abc\\1\\4\\1\\1\\1\\0\\0\\0\\0\\0\\0\\1~Module signature appended~\\n"
#define DT "/sys/firmware/devicetree/base"

static struct upmu_core_info cores[4];
static struct loop_result loops[4];
static struct diagnosis diagnosis;
static struct facts facts;
static char root[64];

static int start_healthy(void **state __attribute__((unused)))
{
	facts = (struct facts){
		.x86 = true,
		.release = "6.1.0-9",
		.state = { .info = { .version = "1.0", .family = UPMU_FAMILY_INTEL },
			   .core = cores,
			   .nr_cores = 4 },
		.pmus = "cpu",
		.paranoid = 2,
		.rdpmc = 1,
		.user_access = FACT_UNKNOWN,
		.ticks_invariant = true,
		.loop = loops,
		.nr_loops = 4,
	};
	for (unsigned int cpu = 0; cpu < 4; cpu++) {
		cores[cpu] = (struct upmu_core_info){ .cpu = cpu };
		loops[cpu] = (struct loop_result){
			.cpu = cpu,
			.outcome = LOOP_COUNTED,
			.source = UPMU_SOURCE_MODULE,
			.asked = 1 << KNOWN_CYCLES | 1 << KNOWN_INSTRUCTIONS,
			.least = { KNOWN_ROUNDS + cpu, 2 * KNOWN_ROUNDS + cpu },
		};
	}
	strcpy(root, "/tmp/upmu-doctor.XXXXXX");
	return mkdtemp(root) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *info __attribute__((unused)),
			int type __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
	return remove(path);
}

static int remove_root(void **state __attribute__((unused)))
{
	return nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* Writes a file under the root, and reads all facts from there anew. */
static void put_file(const char *path, const char *bytes, size_t size)
{
	char full[PATH_MAX];
	FILE *out;

	snprintf(full, sizeof(full), "%s%s", root, path);
	for (char *slash = full + strlen(root); (slash = strchr(slash + 1, '/'));) {
		*slash = 0;
		mkdir(full, 0700);
		*slash = '/';
	}
	out = fopen(full, "w");
	assert_non_null(out);
	fwrite(bytes, 1, size, out);
	fclose(out);
	facts_read_files(&facts, root);
}

/* Compressed, as DKMS leaves it on most distributions. The trailer is an argument of printf(1). */
static void install_module(const char *kernel, const char *built_for, const char *trailer)
{
	char command[1024];

	snprintf(command, sizeof(command),
		 "cd %s && mkdir -p lib/modules/%s/extra && cd lib/modules/%s/extra && "
		 "echo '.section .modinfo; .asciz \"vermagic=%s SMP\"' | as -o upmu.ko && "
		 "printf '%s' >>upmu.ko && xz -f upmu.ko && "
		 "PATH=$PATH:/sbin depmod -b %s %s 2>/dev/null",
		 root, kernel, kernel, built_for, trailer, root, kernel);
	assert_int_equal(system(command), 0);
	facts_read_files(&facts, root);
}

static void unload(void)
{
	facts.module_error = ENOENT;
	facts.state = (struct state){ 0 };
}

static int count(enum finding_level level)
{
	int found = 0;

	diagnose(&diagnosis, &facts);
	for (int i = 0; i < diagnosis.count; i++)
		found += diagnosis.finding[i].level == level;
	return found;
}

static void expect(enum finding_level level, const char *check, const char *text, const char *cure)
{
	diagnose(&diagnosis, &facts);
	for (int i = 0; i < diagnosis.count; i++) {
		const struct finding *f = &diagnosis.finding[i];

		if (f->level == level && !strcmp(f->check, check) && strstr(f->text, text) &&
		    strstr(f->cure, cure))
			return;
	}
	fail_msg("no %s finding of level %d with '%s' and '%s'", check, level, text, cure);
}

TEST(a_healthy_machine_has_no_remark)
{
	assert_int_equal(count(LEVEL_PROBLEM) + count(LEVEL_NOTE), 0);
	expect(LEVEL_OK, "loop", "CPU 0-3: a known loop counts right through module (cycles:u, in",
	       "");
}

TEST(no_module_and_a_module_for_another_kernel)
{
	unload();
	expect(LEVEL_PROBLEM, "module", "not loaded", "make module");
	install_module("6.1.0-8", "6.1.0-8", "");
	expect(LEVEL_PROBLEM, "module-kernel", "Linux 6.1.0-8, but this is 6.1.0-9", "dkms");
	install_module("6.1.0-9", "5.10.0-1", "");
	expect(LEVEL_PROBLEM, "module-kernel", "Linux 5.10.0-1, but", "dkms");
	install_module("6.1.0-9", "6.1.0-9", "");
	expect(LEVEL_PROBLEM, "module", "not loaded", "sudo modprobe upmu");
	assert_int_equal(count(LEVEL_PROBLEM), 1);
	PUT("/proc/sys/kernel/modules_disabled", "1\n");
	expect(LEVEL_PROBLEM, "modules-disabled", "", "modules-load.d");
}

TEST(secure_boot_and_lockdown)
{
	unload();
	PUT("/sys/kernel/security/lockdown", "[none] integrity confidentiality\n");
	assert_int_equal(count(LEVEL_PROBLEM), 1);
	PUT("/sys/kernel/security/lockdown", "none [integrity] confidentiality\n");
	expect(LEVEL_PROBLEM, "secure-boot", "lockdown is on", "mokutil --import");
	PUT("/sys/firmware/efi/efivars/SecureBoot-8be4df61", "\6\0\0\0\1");
	expect(LEVEL_PROBLEM, "secure-boot", "Secure Boot is on", "mokutil --import");
	install_module("6.1.0-9", "6.1.0-9", "");
	expect(LEVEL_PROBLEM, "secure-boot", "Secure Boot is on", "mokutil --import");
	install_module("6.1.0-9", "6.1.0-9", SIGNATURE);
	expect(LEVEL_NOTE, "secure-boot", "Secure Boot is on", "mokutil --import");
}

TEST(why_there_is_no_pmu)
{
	facts.x86 = false;
	*facts.pmus = 0;
	expect(LEVEL_PROBLEM, "pmu", "no PMU", "dmesg");
	PUT(DT "/compatible", "raspberrypi,4-model-b\0brcm,bcm2711");
	PUT(DT "/soc/syscon@1/compatible", "rockchip,rk3399-pmu");
	expect(LEVEL_PROBLEM, "device-tree", "no PMU node", "arm,armv8-pmuv3");
	PUT(DT "/arm-pmu/compatible", "arm,cortex-a72-pmu");
	assert_int_equal(count(LEVEL_PROBLEM), 1);
	PUT("/sys/class/dmi/id/sys_vendor", "QEMU\n");
	expect(LEVEL_PROBLEM, "hypervisor", "no PMU", "pmu=on");
}

TEST(apple_is_said_to_be_untried)
{
	facts.state.info = (struct upmu_info){ .reason = "it is off; turn it on" };
	PUT(DT "/compatible", "apple,j274\0apple,t8103\0apple,arm-platform");
	expect(LEVEL_PROBLEM, "module", "it is off", "turn it on");
	expect(LEVEL_NOTE, "apple", "never run on hardware", "apple=1");
	facts.state.info.family = UPMU_FAMILY_APPLE;
	expect(LEVEL_NOTE, "apple", "bit 30, which may let a reader reprogram", "");
}

TEST(why_perf_is_denied)
{
	unload();
	PUT("/proc/sys/kernel/perf_event_paranoid", "3\n");
	PUT("/proc/self/status", "Name:\tupmu\nSeccomp:\t2\n");
	expect(LEVEL_OK, "perf", "", "");
	facts.perf_error = EACCES;
	expect(LEVEL_PROBLEM, "paranoid", "is 3", "perf_event_paranoid=2");
	facts.perf_error = EPERM;
	expect(LEVEL_PROBLEM, "seccomp", "perf_event_open", "--cap-add PERFMON");
	facts.perf_error = FACT_KILLED;
	expect(LEVEL_PROBLEM, "seccomp", "", "");
}

TEST(settings_and_the_device)
{
	PUT("/proc/sys/kernel/nmi_watchdog", "1\n");
	expect(LEVEL_NOTE, "watchdog", "NMI watchdog", "--stop-watchdog");
	PUT("/sys/bus/event_source/devices/cpu_core/rdpmc", "0\n");
	expect(LEVEL_PROBLEM, "rdpmc", "is 0", "echo 1");
	PUT("/sys/class/misc/upmu/dev", "10:122\n");
	facts.device_error = ENOENT;
	expect(LEVEL_PROBLEM, "device", "missing", "mknod -m 444 /dev/upmu c 10 122'");
	facts.device_error = EACCES;
	expect(LEVEL_PROBLEM, "device", "may not read", "chmod");
	facts.ticks_invariant = false;
	expect(LEVEL_NOTE, "ticks", "not invariant", "upmu_monotonic_ns");
}

TEST(dead_cores_by_cause)
{
	cores[1].state = cores[2].state = cores[3].state = UPMU_STATE_DEAD;
	cores[1].cause = cores[3].cause = UPMU_CAUSE_WATCHDOG;
	cores[2].cause = UPMU_CAUSE_REGISTERS;
	assert_int_equal(count(LEVEL_PROBLEM), 2);
	expect(LEVEL_PROBLEM, "dead-core", "CPU 1,3: dead, since the NMI", "nmi_watchdog=0");
	expect(LEVEL_PROBLEM, "dead-core", "CPU 2: dead, since something else wrote", "msr");
}

TEST(the_known_loop_finds_dead_and_wrong_events)
{
	facts.hypervisor = "KVM";
	loops[0].least[KNOWN_INSTRUCTIONS] = loops[1].least[KNOWN_INSTRUCTIONS] = 0;
	loops[2].least[KNOWN_CYCLES] = KNOWN_ROUNDS / 64;
	loops[3].least[KNOWN_INSTRUCTIONS] = 20ULL * KNOWN_ROUNDS;
	assert_int_equal(count(LEVEL_PROBLEM), 3);
	expect(LEVEL_PROBLEM, "dead-event", "CPU 0-1: instructions is dead", "hypervisor");
	expect(LEVEL_PROBLEM, "wrong-count", "CPU 2: cycles reads 1562", "");
	expect(LEVEL_PROBLEM, "wrong-count", "CPU 3: instructions reads 2000000", "");
	loops[3].asked = 0;
	strcpy(loops[3].why, "it does not move; mend it");
	expect(LEVEL_PROBLEM, "dead-event", "CPU 3: it does not move", "mend it");
}

TEST(a_loop_with_no_count_is_never_ok)
{
	loops[0].outcome = LOOP_TIMED_OUT;
	loops[1].outcome = LOOP_CRASHED;
	loops[2].outcome = LOOP_OUT_OF_REACH;
	loops[3].least[KNOWN_CYCLES] = loops[3].least[KNOWN_INSTRUCTIONS] = UPMU_INVALID;
	assert_int_equal(count(LEVEL_PROBLEM), 4);
	expect(LEVEL_PROBLEM, "loop", "CPU 0: the known loop got no turn", "ps ");
	expect(LEVEL_NOTE, "loop", "CPU 2: not checked", "cpuset");
	expect(LEVEL_PROBLEM, "loop", "CPU 3: every sample of cycles was flagged", "");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, start_healthy, remove_root)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_healthy_machine_has_no_remark),
		CASE(no_module_and_a_module_for_another_kernel),
		CASE(secure_boot_and_lockdown),
		CASE(why_there_is_no_pmu),
		CASE(apple_is_said_to_be_untried),
		CASE(why_perf_is_denied),
		CASE(settings_and_the_device),
		CASE(dead_cores_by_cause),
		CASE(the_known_loop_finds_dead_and_wrong_events),
		CASE(a_loop_with_no_count_is_never_ok),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
