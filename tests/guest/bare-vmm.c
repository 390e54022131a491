// SPDX-License-Identifier: MIT
/*
 * bare-vmm IMAGE TREE INITRD PORT...: runs an arm64 kernel under KVM until it powers off or resets.
 *
 * The guest has a virtual CPU pinned to each CPU that this process may use, a PMU, a GICv2 and a
 * write-only 8250 for each PORT, which names a file. tests/lab/lib/nested.sh writes a device tree
 * with the addresses below.
 */
#include <err.h>

#ifdef __aarch64__
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <linux/serial_reg.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bare.h"

#define MIB (UINT64_C(1) << 20)
#define GIC_DISTRIBUTOR 0x08000000
#define GIC_CPU 0x08010000
#define UART_BASE 0x09000000
#define UART_SIZE 0x1000
#define RAM_BASE 0x40000000
#define RAM_SIZE (512 * MIB)
#define IMAGE_OFFSET (2 * MIB)
#define TREE_OFFSET (120 * MIB)
#define INITRD_OFFSET (128 * MIB)
#define PMU_INTERRUPT 23
#define FIRST_SPI 32
#define MAX_CPUS 8
#define MAX_PORTS 4

struct virtual_cpu {
	int fd;
	int host_cpu;
};

/* Linux locks a port around each access, so the threads need no lock of their own. */
static struct virtual_port {
	FILE *file;
	uint8_t reg[8];
} ports[MAX_PORTS];

static int kvm, vm;

#define KVM_CALL(fd, request, argument) checked(ioctl(fd, request, argument), #request)

static int checked(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void load_file(char *to, size_t room, const char *path)
{
	FILE *file = fopen(path, "r");

	if (!file)
		err(1, "%s", path);
	if (fread(to, 1, room, file) == room || ferror(file))
		errx(1, "cannot load %s", path);
	fclose(file);
}

static void add_memory(char **paths)
{
	char *ram =
		mmap(NULL, RAM_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region region = {
		.guest_phys_addr = RAM_BASE,
		.memory_size = RAM_SIZE,
		.userspace_addr = (uintptr_t)ram,
	};

	if (ram == MAP_FAILED)
		err(1, "mmap");
	load_file(ram + IMAGE_OFFSET, TREE_OFFSET - IMAGE_OFFSET, paths[0]);
	load_file(ram + TREE_OFFSET, INITRD_OFFSET - TREE_OFFSET, paths[1]);
	load_file(ram + INITRD_OFFSET, RAM_SIZE - INITRD_OFFSET, paths[2]);
	KVM_CALL(vm, KVM_SET_USER_MEMORY_REGION, &region);
}

/* KVM reads 32 or 64 bits of the value, or none; this is a little-endian machine. */
static void set_attribute(int fd, uint32_t group, uint64_t attribute, uint64_t value)
{
	struct kvm_device_attr attr = { .group = group,
					.attr = attribute,
					.addr = (uintptr_t)&value };

	KVM_CALL(fd, KVM_SET_DEVICE_ATTR, &attr);
}

static void set_register(int fd, size_t offset, uint64_t value)
{
	struct kvm_one_reg reg = {
		.id = KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE | offset / sizeof(__u32),
		.addr = (uintptr_t)&value,
	};

	KVM_CALL(fd, KVM_SET_ONE_REG, &reg);
}

static int add_cpu(int number)
{
	int fd = KVM_CALL(vm, KVM_CREATE_VCPU, number);
	struct kvm_vcpu_init init;

	KVM_CALL(vm, KVM_ARM_PREFERRED_TARGET, &init);
	init.features[0] = 1 << KVM_ARM_VCPU_PSCI_0_2 | 1 << KVM_ARM_VCPU_PMU_V3;
	if (number)
		init.features[0] |= 1 << KVM_ARM_VCPU_POWER_OFF;
	KVM_CALL(fd, KVM_ARM_VCPU_INIT, &init);
	set_register(fd, offsetof(struct kvm_regs, regs.pc), RAM_BASE + IMAGE_OFFSET);
	set_register(fd, offsetof(struct kvm_regs, regs.regs[0]), RAM_BASE + TREE_OFFSET);
	return fd;
}

/* Once all CPUs exist, and before their PMUs. */
static void add_gic(void)
{
	struct kvm_create_device gic = { .type = KVM_DEV_TYPE_ARM_VGIC_V2 };

	KVM_CALL(vm, KVM_CREATE_DEVICE, &gic);
	set_attribute(gic.fd, KVM_DEV_ARM_VGIC_GRP_ADDR, KVM_VGIC_V2_ADDR_TYPE_DIST,
		      GIC_DISTRIBUTOR);
	set_attribute(gic.fd, KVM_DEV_ARM_VGIC_GRP_ADDR, KVM_VGIC_V2_ADDR_TYPE_CPU, GIC_CPU);
	set_attribute(gic.fd, KVM_DEV_ARM_VGIC_GRP_CTRL, KVM_DEV_ARM_VGIC_CTRL_INIT, 0);
}

/* A port is always ready for more, so it interrupts for as long as that is asked for. */
static uint8_t read_port(const struct virtual_port *port, unsigned int reg)
{
	switch (reg) {
	case UART_IIR:
		return port->reg[UART_IER] & UART_IER_THRI ? UART_IIR_THRI : UART_IIR_NO_INT;
	case UART_LSR:
		return UART_LSR_THRE | UART_LSR_TEMT;
	default:
		return port->reg[reg];
	}
}

static void write_port(struct virtual_port *port, unsigned int reg, uint8_t value)
{
	struct kvm_irq_level line = {
		.irq = KVM_ARM_IRQ_TYPE_SPI << KVM_ARM_IRQ_TYPE_SHIFT |
		       (FIRST_SPI + (port - ports)),
		.level = !!(value & UART_IER_THRI),
	};
	bool sets_speed = reg <= UART_DLM && port->reg[UART_LCR] & UART_LCR_DLAB;

	if (sets_speed)
		return;
	if (reg == UART_TX)
		putc(value, port->file);
	else
		port->reg[reg] = value;
	if (reg == UART_IER)
		KVM_CALL(vm, KVM_IRQ_LINE, &line);
}

static void emulate_mmio(struct kvm_run *run)
{
	uint64_t number = (run->mmio.phys_addr - UART_BASE) / UART_SIZE;
	unsigned int reg = run->mmio.phys_addr % 8;

	if (number >= MAX_PORTS || !ports[number].file)
		errx(1, "there is no device at %#llx", run->mmio.phys_addr);
	if (run->mmio.is_write)
		write_port(&ports[number], reg, run->mmio.data[0]);
	else
		run->mmio.data[0] = read_port(&ports[number], reg);
}

static void *run_cpu(void *data)
{
	const struct virtual_cpu *cpu = data;
	struct kvm_run *run = mmap(NULL, KVM_CALL(kvm, KVM_GET_VCPU_MMAP_SIZE, 0),
				   PROT_READ | PROT_WRITE, MAP_SHARED, cpu->fd, 0);

	if (run == MAP_FAILED || bare_pin(0, cpu->host_cpu))
		err(1, "cannot run on CPU %d", cpu->host_cpu);
	for (;;) {
		if (ioctl(cpu->fd, KVM_RUN, 0)) {
			if (errno != EINTR)
				err(1, "KVM_RUN");
		} else if (run->exit_reason == KVM_EXIT_MMIO) {
			emulate_mmio(run);
		} else if (run->exit_reason == KVM_EXIT_SYSTEM_EVENT) {
			exit(0);
		} else {
			errx(1, "the guest left for reason %u", run->exit_reason);
		}
	}
}

int main(int argc, char **argv)
{
	static struct virtual_cpu cpus[MAX_CPUS];
	cpu_set_t allowed;
	pthread_t thread;
	int count = 0;

	if (argc < 4 || argc > 4 + MAX_PORTS)
		errx(2, "usage: bare-vmm IMAGE TREE INITRD PORT...");
	for (int i = 0; i < argc - 4; i++) {
		ports[i].file = fopen(argv[4 + i], "w");
		if (!ports[i].file)
			err(1, "%s", argv[4 + i]);
		setlinebuf(ports[i].file);
	}
	kvm = checked(open("/dev/kvm", O_RDWR), "/dev/kvm");
	vm = KVM_CALL(kvm, KVM_CREATE_VM, 0);
	add_memory(argv + 1);
	checked(sched_getaffinity(0, sizeof(allowed), &allowed), "sched_getaffinity");
	for (int host_cpu = 0; host_cpu < MAX_CPUS; host_cpu++) {
		if (!CPU_ISSET(host_cpu, &allowed))
			continue;
		cpus[count] = (struct virtual_cpu){ add_cpu(count), host_cpu };
		count++;
	}
	add_gic();
	for (int i = 0; i < count; i++) {
		set_attribute(cpus[i].fd, KVM_ARM_VCPU_PMU_V3_CTRL, KVM_ARM_VCPU_PMU_V3_IRQ,
			      PMU_INTERRUPT);
		set_attribute(cpus[i].fd, KVM_ARM_VCPU_PMU_V3_CTRL, KVM_ARM_VCPU_PMU_V3_INIT, 0);
	}
	for (int i = 1; i < count; i++) {
		if (pthread_create(&thread, NULL, run_cpu, &cpus[i]))
			errx(1, "cannot start a thread");
	}
	run_cpu(&cpus[0]);
}
#else
int main(void)
{
	errx(2, "this runs on arm64 only");
}
#endif
