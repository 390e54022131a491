// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/ctype.h>
#include <linux/file.h>
#include <linux/magic.h>

#include "sysctl.h"

static bool is_kernel_file(const struct file *file)
{
	unsigned long magic = file_inode(file)->i_sb->s_magic;

	return magic == SYSFS_MAGIC || magic == PROC_SUPER_MAGIC;
}

int upmu_setting_open(struct upmu_setting *setting, const char *path)
{
	struct file *file = filp_open(path, O_RDWR | O_NONBLOCK, 0);

	if (IS_ERR(file))
		return PTR_ERR(file);
	setting->file = file;
	setting->original = is_kernel_file(file) ? upmu_setting_read(setting) : -ENOENT;
	if (setting->original >= 0)
		return 0;
	upmu_setting_close(setting);
	return setting->original;
}

int upmu_setting_read(struct upmu_setting *setting)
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

int upmu_setting_write(struct upmu_setting *setting, int value)
{
	const struct cred *own = override_creds(setting->file->f_cred);
	const char text[] = { '0' + value, '\n' };
	loff_t offset = 0;
	ssize_t length = kernel_write(setting->file, text, sizeof(text), &offset);

	revert_creds(own);
	return length < 0 ? length : 0;
}

void upmu_setting_close(struct upmu_setting *setting)
{
	fput(setting->file);
	setting->file = NULL;
}
