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

$(B)/tests/gpu/hardware: tests/gpu/hardware.cu $(B)/lib/libupmu-gpu.so
	$(call step,NVCC)
	$(Q)$(CUDA)/bin/nvcc -O2 -Iuser/include -o $@ $< -L$(B)/lib -lupmu-gpu -lupmu \
		-Xlinker -rpath -Xlinker '$$ORIGIN/../../lib'

.PHONY: check-gpu
check-gpu: $(B)/tests/gpu/hardware
	$<
