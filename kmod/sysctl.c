// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/ctype.h>
#include <linux/file.h>
#include <linux/magic.h>

#include "state.h"
#include "sysctl.h"

#define WATCHDOG_PATH "/proc/sys/kernel/nmi_watchdog"

static struct upmu_sysctl watchdog; /* open while the module has stopped it */

static bool sysctl_is_kernel_file(const struct file *file)
{
	unsigned long magic = file_inode(file)->i_sb->s_magic;

	return magic == SYSFS_MAGIC || magic == PROC_SUPER_MAGIC;
}

int upmu_sysctl_open(struct upmu_sysctl *setting, const char *path)
{
	struct file *file = filp_open(path, O_RDWR | O_NONBLOCK, 0);
	int err = PTR_ERR_OR_ZERO(file);

	if (err)
		return err;
	setting->file = file;
	setting->original = sysctl_is_kernel_file(file) ? upmu_sysctl_read(setting) : -ENOENT;
	if (setting->original >= 0)
		return 0;
	upmu_sysctl_close(setting);
	return setting->original;
}

int upmu_sysctl_read(struct upmu_sysctl *setting)
{
	const struct cred *own = override_creds(setting->file->f_cred);
	char text[8];
	loff_t offset = 0;
	ssize_t length = kernel_read(setting->file, text, sizeof(text), &offset);

	revert_creds(own);
	if (length < 0)
		return length;
	return length && isdigit(text[0]) ? text[0] - '0' : -EINVAL;
}

int upmu_sysctl_write(struct upmu_sysctl *setting, int value)
{
	const struct cred *own = override_creds(setting->file->f_cred);
	const char text[] = { '0' + value, '\n' };
	loff_t offset = 0;
	ssize_t length = kernel_write(setting->file, text, sizeof(text), &offset);

	revert_creds(own);
	return length < 0 ? length : 0;
}

void upmu_sysctl_close(struct upmu_sysctl *setting)
{
	fput(setting->file);
	setting->file = NULL;
}

bool upmu_watchdog_stopped(void)
{
	lockdep_assert_held(&upmu_mutex);
	return watchdog.file;
}

int upmu_watchdog_stop(struct upmu_extack *extack)
{
	/* Opened even if it is open, so that each requester needs the right to write it. */
	struct upmu_sysctl opened;
	int err = upmu_sysctl_open(&opened, WATCHDOG_PATH);

	if (err)
		goto refuse;
	err = upmu_sysctl_write(&opened, 0);
	if (err || upmu_watchdog_stopped())
		upmu_sysctl_close(&opened);
	else
		watchdog = opened;
	if (!err)
		return 0;
refuse:
	return upmu_refuse(
		extack, -err,
		"cannot stop the NMI watchdog, since %s is not writable (error %d); run as root, with /proc/sys mounted read-write",
		WATCHDOG_PATH, -err);
}

void upmu_watchdog_restore(void)
{
	if (!upmu_watchdog_stopped())
		return;
	/* If someone turned it on meanwhile, it got no counter on the held CPUs: restart it. */
	if (upmu_sysctl_write(&watchdog, 0) || upmu_sysctl_write(&watchdog, watchdog.original))
		pr_err("cannot restore the NMI watchdog; write %d to %s\n", watchdog.original,
		       WATCHDOG_PATH);
	upmu_sysctl_close(&watchdog);
}
