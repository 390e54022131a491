# SPDX-License-Identifier: MIT
.PHONY: lint

lint:
	@B=$(B) tests/lint
