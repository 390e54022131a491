# SPDX-License-Identifier: MIT
.PHONY: matrix

matrix:
	@tests/setup build lab
	@tests/lab/matrix $(GUESTS)
