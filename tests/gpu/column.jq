# SPDX-License-Identifier: MIT
# Prints the results of column.cu, and fails unless each GPU time is within 10 us and 1% of the truth.
def us: (. // 0) / 100 | round / 10;

if (.benchmarks | length) != 5 then error("benchmarks are missing") else .benchmarks[] end
| "\(.name): gpu \(.gpu_time | us) us, wall \(.real_time | us) us, cpu \(.cpu_time | us) us",
  if ((.gpu_time | us) - .argument | fabs) > 10 + .argument / 100 then error("\(.name) is off") else empty end
