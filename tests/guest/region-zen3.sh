# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: amd-v2
# An event that Zen 3 counts rightly only on a pair of counters, which nobody programs.

test_occupancy_of_the_miss_buffers_is_refused() {
	expect_failure region-count -e instructions,r005f describe
	expect_match "$err" 'error 95: r005f needs a merged pair'
	insmod /upmu.ko
	expect_failure region-count -l -s module -e instructions,r005f describe
	expect_match "$err" 'merged pair'
}
