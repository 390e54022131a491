# SPDX-License-Identifier: MIT
# A stand-in for NVIDIA's driver, and the checks that need CUDA and so are no part of 'make test'.
CUDA ?= /usr/local/cuda
STAND_IN := $(B)/tests/gpu/libcuda.so.1

$(STAND_IN): $(B)/obj/tests/gpu/stand-in.o
	$(call link,-shared -Xlinker -soname=$(@F))

$(B)/tests/unit/gpu: | $(STAND_IN)

.PHONY: check-cuda
check-cuda:
	$(CC) -std=gnu11 -Wall -Werror -fsyntax-only -Iuser -isystem $(CUDA)/include -x c \
		tests/gpu/header.cu

GPU_CHECKS := $(B)/tests/gpu/hardware $(B)/tests/gpu/column

$(GPU_CHECKS): $(B)/%: %.cu tests/gpu/spin.cuh $$(SHARED)
	$(call step,NVCC)
	$(Q)$(CUDA)/bin/nvcc -O2 -Iuser/include -o $@ $< -L$(B)/lib -lupmu-bench -lupmu-gpu -lupmu \
		-Xlinker -rpath -Xlinker '$$ORIGIN/../../lib'

.PHONY: check-gpu
check-gpu: $(GPU_CHECKS)
	$(B)/tests/gpu/hardware
	$(B)/tests/gpu/column --json | jq -r -f tests/gpu/column.jq
