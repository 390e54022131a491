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
	const struct upmu_claim *claim;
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
	claim = lease ? &lease->claim : upmu_machine_claim();
	if (claim)
		upmu_board_attach(claim->board, reader);
	mutex_unlock(&upmu_mutex);
	return 0;
}

static int device_release(struct inode *inode, struct file *file)
{
	struct upmu_reader *reader = file->private_data;

	if (reader->board) {
		mutex_lock(&upmu_mutex);
		list_del(&reader->node);
		upmu_lease_reader_closed(reader);
		mutex_unlock(&upmu_mutex);
		upmu_board_put(reader->board);
		put_pid(reader->process);
	}
	kfree(reader);
	return 0;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct upmu_reader *reader = file->private_data;
	struct upmu_board *board = smp_load_acquire(&reader->board);

	if (!board)
		return -ENODATA;
	if (vma->vm_flags & (VM_WRITE | VM_EXEC))
		return -EACCES;
	return remap_vmalloc_range(vma, board->page, vma->vm_pgoff);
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
