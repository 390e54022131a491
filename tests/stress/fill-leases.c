// SPDX-License-Identifier: MIT
/*
 * Usage: fill-leases COMMAND...
 * Starts processes that each hold a lease, until the module refuses one. Prints how many there are,
 * and runs the command. The leases end with it.
 */
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include <upmu.h>

#include "lib/netlink/control.h"

int main(int argc, char **argv)
{
	const struct upmu_request request = { .stop_watchdog = true };
	int news[2], alive[2], leases = -1;
	bool granted = true;

	if (argc < 2 || pipe(news) || pipe(alive))
		errx(2, "usage: fill-leases COMMAND...");
	upmu_topology();
	for (; granted; leases++) {
		pid_t child = fork();

		if (!child) {
			close(alive[1]);
			granted = !upmu_control_lease(&request, -1);
			_exit(write(news[1], &granted, 1) != 1 || read(alive[0], &granted, 1));
		}
		if (child < 0 || read(news[0], &granted, 1) != 1)
			err(2, "after %d leases", leases);
	}
	dprintf(STDOUT_FILENO, "%d leases\n", leases);
	execvp(argv[1], argv + 1);
	err(2, "%s", argv[1]);
}
