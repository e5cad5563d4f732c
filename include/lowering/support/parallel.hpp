// Shares numbered tasks among a few threads.
#pragma once

#include <atomic>
#include <exception>

#include "callback.hpp"
#include "require.hpp"
#include "threads.hpp"

namespace lowering::detail {

/// Calls `run(task, worker)` for each task below `tasks`, on workers below `threads`, of which this thread is the
/// first. If tasks fail, it throws what the lowest of them threw, so the error does not depend on timing.
inline void in_parallel(Int tasks, Int threads, Callback<void(Int task, Int worker)> run) {
  struct Failure {
    Int task = INT64_MAX;
    std::exception_ptr thrown;
  };
  List<Failure> failures = List<Failure>::filled(threads > 1 ? threads : 1, {});
  std::atomic<Int> next = 0;
  const auto work = [&](Int worker) {
    for (Int task = next++; task < tasks; task = next++) {
      try {
        run(task, worker);
      } catch (...) {
        failures[worker] = {task, std::current_exception()};
        next = tasks;
      }
    }
  };

  auto helpers = List<std::thread>::of_length(failures.length());
  for (Int worker = 1; worker < threads && worker < tasks; ++worker)
    helpers[worker] = helper_thread([&work, worker] { work(worker); });
  work(0);

  Failure first;
  for (Int worker = 0; worker < helpers.length(); ++worker) {
    if (helpers[worker].joinable()) helpers[worker].join();
    if (failures[worker].task < first.task) first = failures[worker];
  }
  if (first.thrown) std::rethrow_exception(first.thrown);
}

}  // namespace lowering::detail
