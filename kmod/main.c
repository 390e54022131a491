// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/module.h>

#include "arch.h"
#include "device.h"
#include "netlink.h"
#include "syswide.h"

static bool enable;
module_param(enable, bool, 0444);
MODULE_PARM_DESC(enable, "Count the default events on every core, as 'upmu enable' does");

static bool stop_watchdog;
module_param(stop_watchdog, bool, 0444);
MODULE_PARM_DESC(stop_watchdog, "With enable=1, stop the NMI watchdog if it is in the way");

static int __init main_enable_defaults(void)
{
	struct upmu_genl_request *request = upmu_request_default(1);
	struct upmu_extack extack;
	int err;

	if (!request)
		return -ENOMEM;
	request->stop_watchdog = stop_watchdog;
	mutex_lock(&upmu_mutex);
	err = upmu_syswide_enable(request, NULL, &extack);
	mutex_unlock(&upmu_mutex);
	kvfree(request);
	if (err)
		pr_err("cannot enable: %s\n", extack.text);
	if (err == -EBUSY && !stop_watchdog)
		pr_err("the module parameter for --stop-watchdog is stop_watchdog=1\n");
	return err;
}

/* No descriptor is open and no lease exists, since each of those holds the module. */
static void main_force_disable(void)
{
	struct upmu_extack extack;

	mutex_lock(&upmu_mutex);
	upmu_syswide_disable(true, &extack);
	mutex_unlock(&upmu_mutex);
}

static void main_exit_cpus(void)
{
	main_force_disable();
	upmu_reserve_exit();
	upmu_cpus_exit();
	upmu_arch_exit();
}

static int __init upmu_init(void)
{
	int err;

	upmu_workqueue = alloc_workqueue("upmu", WQ_UNBOUND, 0);
	if (!upmu_workqueue)
		return -ENOMEM;
	upmu_cpus_init();
	err = upmu_reserve_init();
	if (err)
		goto destroy_workqueue;
	upmu_cpus_find_driver();
	if (upmu_cpus_unusable())
		pr_info("%s\n", upmu_cpus_unusable());
	/* Before anything is reachable, since a failed load cannot wait for users to go away. */
	err = enable ? main_enable_defaults() : 0;
	if (err)
		goto exit_cpus;
	err = misc_register(&upmu_device);
	if (err)
		goto exit_cpus;
	/* Last: a request can attach probes, which must not outlive a load that then fails. */
	err = upmu_netlink_init();
	if (err)
		goto deregister_device;
	return 0;

deregister_device:
	misc_deregister(&upmu_device);
exit_cpus:
	main_exit_cpus();
destroy_workqueue:
	destroy_workqueue(upmu_workqueue);
	return err;
}

static void __exit upmu_exit(void)
{
	misc_deregister(&upmu_device);
	/* Once so that listeners hear of it, and again for a request that was under way. */
	main_force_disable();
	upmu_netlink_exit();
	main_exit_cpus();
	destroy_workqueue(upmu_workqueue);
}

module_init(upmu_init);
module_exit(upmu_exit);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Performance counters that user space reads with one instruction");
MODULE_VERSION(UPMU_VERSION);
