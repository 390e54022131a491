# SPDX-License-Identifier: MIT
upmu-gpu_DESCRIPTION := Time work on a CUDA stream
upmu-gpu_USES := upmu
upmu-gpu_LIBS := -ldl
$(eval $(call library,upmu-gpu,user/gpu))
