// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "device.h"
#include "lease.h"
#include "syswide.h"

static int device_open(struct inode *inode, struct file *file)
{
	const struct upmu_context *ctx;
	struct upmu_reader *reader;

	/* A load that fails frees the module, whatever descriptors are open. */
	if (READ_ONCE(THIS_MODULE->state) != MODULE_STATE_LIVE)
		return -ENODEV;
	/* With no way to write the file, a shared mapping can never become writable. */
	if (file->f_mode & FMODE_WRITE)
		return -EACCES;
	reader = kzalloc(sizeof(*reader), GFP_KERNEL_ACCOUNT);
	if (!reader)
		return -ENOMEM;
	file->private_data = reader;

	mutex_lock(&upmu_mutex);
	ctx = upmu_current_context();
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
		upmu_syswide_reader_closed();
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

struct miscdevice upmu_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "upmu",
	.fops = &operations,
	.mode = 0444,
};

int upmu_device_unattached_reader(const struct file *file, struct upmu_reader **reader,
				  struct upmu_extack *extack)
{
	if (!file || file->f_op != &operations)
		return upmu_refuse(extack, EBADF,
				   "the descriptor is not " UPMU_DEVICE "; open that and pass it");
	*reader = file->private_data;
	if ((*reader)->page)
		return upmu_refuse(
			extack, EBUSY,
			"the descriptor is attached to a lease or to machine-wide mode; use those counters, or end them first");
	return 0;
}
