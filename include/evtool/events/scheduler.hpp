// Threads, sparks, tasks and user messages.
#pragma once

#include "evtool/header.hpp"
#include "evtool/wire.hpp"

namespace evtool {

// Why a thread stopped. The numbers are those of every GHC but 7.8.1 and 7.8.2.
namespace stop {
inline constexpr u16 heap_overflow = 1, stack_overflow = 2, yield = 3, blocked = 4, finished = 5,
                     foreign_call = 6, mvar = 7, black_hole = 8, delay = 11, stm = 12,
                     throw_to = 18, migrating = 19, mvar_read = 20;
}  // namespace stop
using StopStatus = Number<u16, Role::stop_status>;

struct CreateThread : ThreadField {
  static constexpr EventInfo info{0, "create_thread"};
};
struct RunThread : ThreadField {
  static constexpr EventInfo info{1, "run_thread"};
};
// `extra` is a black hole's owner, or the stack's size in words after a stack overflow.
struct StopThread {
  static constexpr EventInfo info{2, "stop_thread"};
  ThreadId thread;
  StopStatus status;
  std::optional<u32> extra;
  static constexpr void fields(auto& e, auto&& f) {
    f("thread", e.thread);
    f("status", e.status);
    f("extra", e.extra);
  }
};
// GHC 7.8.1 and 7.8.2 numbered the reasons for blocking differently.
struct StopThread782 : StopThread {
  static constexpr EventInfo info{2, "stop_thread"};
  static bool applies(const Header& header, const EventType& /*type*/) {
    return header.find(58) != nullptr && header.find(59) == nullptr;
  }
  void read(WireReader& in) {
    fields(*this, [&](auto, auto& field) { in.read(field); });
    if (status == stop::black_hole) {
      status = stop::mvar_read;
    } else if (status > stop::black_hole && status <= stop::mvar_read) {
      --status.value;
    }
  }
  void write(WireWriter& out) const {
    StopThread wire = *this;
    if (status == stop::mvar_read) {
      wire.status = stop::black_hole;
    } else if (status >= stop::black_hole && status < stop::mvar_read) {
      ++wire.status.value;
    }
    fields(wire, [&](auto, auto& field) { out.write(field); });
  }
};
struct ThreadRunnable : ThreadField {
  static constexpr EventInfo info{3, "thread_runnable"};
};
struct MigrateThread {
  static constexpr EventInfo info{4, "migrate_thread"};
  ThreadId thread;
  CapNo new_cap;
  static constexpr void fields(auto& e, auto&& f) {
    f("thread", e.thread);
    f("new_cap", e.new_cap);
  }
};
struct ThreadWakeup {
  static constexpr EventInfo info{8, "thread_wakeup"};
  ThreadId thread;
  CapNo other_cap;
  static constexpr void fields(auto& e, auto&& f) {
    f("thread", e.thread);
    f("other_cap", e.other_cap);
  }
};
struct ThreadLabel {
  static constexpr EventInfo info{44, "thread_label", is_definition};
  ThreadId thread;
  Text text;
  static constexpr void fields(auto& e, auto&& f) {
    f("thread", e.thread);
    f("text", e.text);
  }
};

struct RunSpark : ThreadField {
  static constexpr EventInfo info{5, "run_spark"};
};
struct StealSpark {
  static constexpr EventInfo info{6, "steal_spark"};
  ThreadId thread;
  CapNo victim_cap;
  static constexpr void fields(auto& e, auto&& f) {
    f("thread", e.thread);
    f("victim_cap", e.victim_cap);
  }
};
struct CreateSpark : ThreadField {
  static constexpr EventInfo info{13, "create_spark"};
};
struct SparkToThread {
  static constexpr EventInfo info{14, "spark_to_thread"};
  ThreadId thread;
  ThreadId spark_thread;
  static constexpr void fields(auto& e, auto&& f) {
    f("thread", e.thread);
    f("spark_thread", e.spark_thread);
  }
};
struct CreateSparkThread : ThreadField {
  static constexpr EventInfo info{15, "create_spark_thread"};
};
// Running totals of one capability.
struct SparkCounters {
  static constexpr EventInfo info{34, "spark_counters"};
  u64 created{};
  u64 dud{};
  u64 overflowed{};
  u64 converted{};
  u64 gcd{};
  u64 fizzled{};
  u64 remaining{};
  static constexpr void fields(auto& e, auto&& f) {
    f("created", e.created);
    f("dud", e.dud);
    f("overflowed", e.overflowed);
    f("converted", e.converted);
    f("gcd", e.gcd);
    f("fizzled", e.fizzled);
    f("remaining", e.remaining);
  }
};
struct SparkCreate : NoFields {
  static constexpr EventInfo info{35, "spark_create"};
};
struct SparkDud : NoFields {
  static constexpr EventInfo info{36, "spark_dud"};
};
struct SparkOverflow : NoFields {
  static constexpr EventInfo info{37, "spark_overflow"};
};
struct SparkRun : NoFields {
  static constexpr EventInfo info{38, "spark_run"};
};
struct SparkSteal {
  static constexpr EventInfo info{39, "spark_steal"};
  CapNo victim_cap;
  static constexpr void fields(auto& e, auto&& f) { f("victim_cap", e.victim_cap); }
};
struct SparkFizzle : NoFields {
  static constexpr EventInfo info{40, "spark_fizzle"};
};
struct SparkGc : NoFields {
  static constexpr EventInfo info{41, "spark_gc"};
};

struct TaskCreate {
  static constexpr EventInfo info{55, "task_create"};
  Address task;
  CapNo task_cap;
  u64 os_thread{};
  static constexpr void fields(auto& e, auto&& f) {
    f("task", e.task);
    f("task_cap", e.task_cap);
    f("os_thread", e.os_thread);
  }
};
struct TaskMigrate {
  static constexpr EventInfo info{56, "task_migrate"};
  Address task;
  CapNo task_cap;
  CapNo new_cap;
  static constexpr void fields(auto& e, auto&& f) {
    f("task", e.task);
    f("task_cap", e.task_cap);
    f("new_cap", e.new_cap);
  }
};
struct TaskDelete {
  static constexpr EventInfo info{57, "task_delete"};
  Address task;
  static constexpr void fields(auto& e, auto&& f) { f("task", e.task); }
};

struct LogMsg : TextField {
  static constexpr EventInfo info{16, "log_msg"};
};
struct UserMsg : TextField {
  static constexpr EventInfo info{19, "user_msg"};
};
struct UserMarker : TextField {
  static constexpr EventInfo info{58, "user_marker"};
};
// Only ever declared: it marks a header as later than GHC 7.8.2.
struct HackBugT9003 : NoFields {
  static constexpr EventInfo info{59, "hack_bug_t9003"};
};
struct UserBinaryMsg {
  static constexpr EventInfo info{181, "user_binary_msg"};
  Bytes payload;
  static constexpr void fields(auto& e, auto&& f) { f("payload", e.payload); }
};

using SchedulerEvents =
    TypeList<CreateThread, RunThread, StopThread, StopThread782, ThreadRunnable, MigrateThread,
             ThreadWakeup, ThreadLabel, RunSpark, StealSpark, CreateSpark, SparkToThread,
             CreateSparkThread, SparkCounters, SparkCreate, SparkDud, SparkOverflow, SparkRun,
             SparkSteal, SparkFizzle, SparkGc, TaskCreate, TaskMigrate, TaskDelete, LogMsg, UserMsg,
             UserMarker, HackBugT9003, UserBinaryMsg>;

}  // namespace evtool
