// SPDX-License-Identifier: MIT
#include "../unit/machines.h"
#include "target.h"

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	make_machines();
	/* Two models whose tables overlap, and differ. */
	strcpy(machines[HYBRID].type[0].model, "skl");
	strcpy(machines[HYBRID].type[1].model, "glm");
	return 0;
}

/* The first byte picks the machine. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text;

	if (!size)
		return 0;
	text = strndup((const char *)data + 1, size - 1);
	stop_if(check_event_list(&machines[data[0] % MACHINES], text));
	free(text);
	return 0;
}
