// SPDX-License-Identifier: MIT
// A user's C++ program, built against an installed upmu.
#include <chrono>
#include <iostream>
#include <memory>
#include <thread>

#include <upmu.h>

int main()
{
	struct upmu *opened;
	upmu_sample sample;

	if (upmu_open(&opened, "cpu-clock,task-clock", nullptr) < 0) {
		std::cerr << upmu_error() << '\n';
		return 1;
	}
	std::unique_ptr<struct upmu, decltype(&upmu_close)> u(opened, upmu_close);
	uint64_t before = upmu_monotonic_ns();

	upmu_start(u.get(), &sample);
	std::this_thread::sleep_for(std::chrono::milliseconds(2));
	upmu_stop(u.get(), &sample);
	std::cout << upmu_event_name(u.get(), 1) << " flags " << sample.flags << " slept "
		  << (upmu_monotonic_ns() - before >= 2000000) << '\n';
}
