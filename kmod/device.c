// SPDX-License-Identifier: GPL-2.0
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "device.h"
#include "reserve.h"
#include "syswide.h"
#include "task.h"

static int device_open(struct inode *inode, struct file *file)
{
	const struct upmu_context *ctx;
	struct upmu_reader *reader;
	struct upmu_lease *lease;

	/* With no way to write the file, a shared mapping can never become writable. */
	if (file->f_mode & FMODE_WRITE)
		return -EACCES;
	reader = kzalloc(sizeof(*reader), GFP_KERNEL_ACCOUNT);
	if (!reader)
		return -ENOMEM;
	file->private_data = reader;

	mutex_lock(&upmu_mutex);
	lease = upmu_member_lease();
	ctx = lease ? &lease->ctx : upmu_syswide_context();
	if (ctx)
		upmu_page_attach(ctx->page, reader);
	mutex_unlock(&upmu_mutex);
	return 0;
}

static int device_release(struct inode *inode, struct file *file)
{
	struct upmu_reader *reader = file->private_data;

	if (reader->page) {
		mutex_lock(&upmu_mutex);
		list_del(&reader->node);
		upmu_lease_reader_closed(reader);
		mutex_unlock(&upmu_mutex);
		upmu_page_put(reader->page);
		put_pid(reader->process);
	}
	kfree(reader);
	return 0;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct upmu_reader *reader = file->private_data;
	struct upmu_status_page *page = smp_load_acquire(&reader->page);

	if (!page)
		return -ENODATA;
	if (vma->vm_flags & (VM_WRITE | VM_EXEC))
		return -EACCES;
	return remap_vmalloc_range(vma, page->user, vma->vm_pgoff);
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.mmap = device_mmap,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "upmu",
	.fops = &operations,
	.mode = 0444,
};

struct upmu_reader *upmu_device_reader(const struct file *file)
{
	return file->f_op == &operations ? file->private_data : NULL;
}

int upmu_device_init(void)
{
	return misc_register(&device);
}

void upmu_device_exit(void)
{
	misc_deregister(&device);
}
