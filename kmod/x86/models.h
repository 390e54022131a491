/* SPDX-License-Identifier: GPL-2.0 */
/* What CPUID does not say: the events that a core design counts on some counters only, or not alone. */
#ifndef UPMU_X86_MODELS_H
#define UPMU_X86_MODELS_H

#include "../pmu.h"

/* Intel's core designs, as far as their rules differ. Each is named for the first of its line. */
#define INTEL_PLAIN 0x0001 /* Bonnell and Saltwell, which have no rules */
#define INTEL_MEROM 0x0002
#define INTEL_NHM 0x0004
#define INTEL_WSM 0x0008
#define INTEL_SNB 0x0010
#define INTEL_IVB 0x0020
#define INTEL_HSW 0x0040
#define INTEL_BDW 0x0080
#define INTEL_SKL 0x0100
#define INTEL_ICL 0x0200
#define INTEL_GLC 0x0400 /* Golden Cove, to Redwood Cove */
#define INTEL_LNC 0x0800 /* Lion Cove */
#define INTEL_PNC 0x1000 /* Panther Cove */
#define INTEL_SLM 0x2000 /* Silvermont, to Tremont */
#define INTEL_GRT 0x4000 /* Gracemont, to Darkmont */
#define INTEL_ARW 0x8000 /* Arctic Wolf */

/* upmu_pmu_caps.type */
#define INTEL_TYPE_ATOM 0x20
#define INTEL_TYPE_LOW_POWER 0x120

/* One of the designs above, or 0 for a model that is not known. */
u16 upmu_intel_design(const struct upmu_pmu_caps *pmu);

/* Each narrows a set of general counters to those that suit the event; or refuses, as encode(). */
const char *upmu_intel_constrain(const struct upmu_pmu_caps *pmu, u64 code, u64 *counters);
const char *upmu_amd_constrain(const struct upmu_pmu_caps *pmu, u64 code, u64 *counters);

#endif
