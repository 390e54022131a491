# SPDX-License-Identifier: MIT
upmu-bench_DESCRIPTION := Benchmark harness on top of upmu; supplies main
upmu-bench_USES := upmu upmu-gpu
upmu-bench_PACKAGES := jansson
upmu-bench_LIBS := -lm
$(eval $(call library,upmu-bench,user/bench,$(call objects,user/util)))
