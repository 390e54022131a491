# SPDX-License-Identifier: MIT
.PHONY: test demo lint bench abi-baseline test-deb test-fresh

test:
	@B=$(B) tests/run $(SUITES)

demo:
	@B=$(B) tests/demo

bench:
	@B=$(B) tests/bench $(SUITES)

lint:
	@tests/setup build test lab lint || true
	@B=$(B) tests/lint

abi-baseline: $(SHARED)
	@UPMU_BUILD=$(B) tests/abi/check --record

test-deb:
	@tests/setup build lab deb roots
	@tests/release/debian-guest

test-fresh:
	@tests/setup lab roots
	@tests/release/fresh-root bookworm
	@tests/release/fresh-root trixie
