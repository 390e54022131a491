// SPDX-License-Identifier: GPL-2.0
#include "state.h"

DEFINE_MUTEX(upmu_mutex);
enum upmu_mode upmu_mode;
struct workqueue_struct *upmu_workqueue;
const struct upmu_pmu_ops *upmu_pmu_ops;
