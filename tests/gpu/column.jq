# SPDX-License-Identifier: MIT
# Prints the results of column.cu, and fails if a GPU or wall time is far from the kernel's own.
def us: (. // 0) / 100 | round / 10;
def near($time; $slack): (($time | us) - .argument | fabs) <= $slack + .argument / 100;

if (.benchmarks | length) != 5 then error("benchmarks are missing") else .benchmarks[] end
| "\(.name): gpu \(.gpu_time | us) us, wall \(.real_time | us) us, cpu \(.cpu_time | us) us",
  if near(.gpu_time; 10) and near(.real_time; 50) then empty else error("\(.name) is off") end
