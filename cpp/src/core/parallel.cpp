#include "shapemetric/core/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <future>
#include <limits>
#include <mutex>
#include <thread>

#include "core/cpu_quota.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace shapemetric {
namespace {

constexpr double kChunkSeconds = 1e-4;

using Body = std::function<void(Index)>;

void report(const Execution& execution, Index done, Index total) {
  execution.poll();
  if (execution.progress) execution.progress(done, total);
}

void run_inline(Index count, Index chunk, const Execution& execution, const Body& body) {
  for (Index begin = 0; begin < count; begin += chunk) {
    const Index end = std::min(count, begin + chunk);
    for (Index i = begin; i < end; ++i) body(i);
    report(execution, end, count);
  }
}

#ifdef _OPENMP
// Starting a team costs 0.1-0.3 ms.
constexpr double kLeastParallelSeconds = 1e-3;

// Hands out chunks in order, so that every index below a failed one has been tried.
class Job {
 public:
  Job(Index count, Index chunk, const Body& body) : count_(count), chunk_(chunk), body_(body) {}

  void work() {
    while (!stopped_) {
      const Index begin = next_.fetch_add(chunk_);
      if (begin >= count_) return;
      const Index end = std::min(count_, begin + chunk_);
      try {
        for (Index i = begin; i < end; ++i) body_(i);
      } catch (...) {
        fail(begin);
      }
      done_ += end - begin;
    }
  }

  void stop() { stopped_ = true; }
  [[nodiscard]] Index done() const { return done_; }
  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void fail(Index begin) {
    const std::lock_guard lock(mutex_);
    if (!error_ || begin < error_begin_) {
      error_ = std::current_exception();
      error_begin_ = begin;
    }
    stop();
  }

  Index count_, chunk_;
  const Body& body_;
  std::atomic<Index> next_ = 0, done_ = 0;
  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;
  std::exception_ptr error_;
  Index error_begin_ = 0;
};

// OpenMP keeps a team for each thread that started one, and that team is gone after fork().
// Starting from a fresh thread leaves none behind, and frees the caller to poll.
//
// The thread must be joined. As it exits, LLVM's OpenMP takes a global lock to retire its team, and
// a fork() just then leaves the lock held in the child. libc++'s std::async does not join.
void run_team(Index count, Index chunk, int threads, const Execution& execution, const Body& body) {
  Job job(count, chunk, body);
  std::promise<void> finished;
  const std::future<void> team = finished.get_future();
  std::thread leader([&] {
#pragma omp parallel num_threads(threads)
    job.work();
    finished.set_value();
  });
  try {
    while (team.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
      report(execution, job.done(), count);
    }
  } catch (...) {
    job.stop();
    leader.join();
    throw;
  }
  leader.join();
  job.rethrow();
  report(execution, count, count);
}
#endif

}  // namespace

int available_threads() {
#ifdef _OPENMP
  // OpenMP's own default counts the cores, and does not see a container's share of them.
  static const int quota = cpu_quota("/").value_or(std::numeric_limits<int>::max());
  const int allowed = omp_get_max_threads();
  if (allowed <= quota) return allowed;
  const bool chosen = allowed != omp_get_num_procs() || std::getenv("OMP_NUM_THREADS") != nullptr;
  return chosen ? allowed : quota;
#else
  return 1;
#endif
}

void parallel_for(Index count, double seconds_each, const Execution& execution, const Body& body) {
  seconds_each = std::max(seconds_each, 1e-9);
  const auto chunk = std::max<Index>(1, static_cast<Index>(kChunkSeconds / seconds_each));
#ifdef _OPENMP
  if (omp_in_parallel()) return run_inline(count, chunk, {}, body);
  // More threads than a few for each core only risk the system's limit.
  const Index wanted = execution.threads > 0 ? execution.threads : available_threads();
  const auto threads = static_cast<int>(
      std::min({wanted, (count + chunk - 1) / chunk, Index{8} * omp_get_num_procs()}));
  if (threads > 1 && static_cast<double>(count) * seconds_each >= kLeastParallelSeconds) {
    return run_team(count, chunk, threads, execution, body);
  }
#endif
  run_inline(count, chunk, execution, body);
}

}  // namespace shapemetric
