// Events of other writers: Eden, Mercury and the perf converter of ghc-events.
#pragma once

#include "evtool/header.hpp"
#include "evtool/wire.hpp"

namespace evtool {

struct EdenProcessField {
  u32 eden_process{};
  static constexpr void fields(auto& e, auto&& f) { f("eden_process", e.eden_process); }
};
struct ConjunctionField {
  Address conjunction;
  static constexpr void fields(auto& e, auto&& f) { f("conjunction", e.conjunction); }
};
struct FutureField {
  Address future;
  static constexpr void fields(auto& e, auto&& f) { f("future", e.future); }
};

struct Version : TextField {
  static constexpr EventInfo info{23, "version", is_definition};
};
struct ProgramInvocation : TextField {
  static constexpr EventInfo info{24, "program_invocation", is_definition};
};
struct EdenStartReceive : NoFields {
  static constexpr EventInfo info{60, "eden_start_receive"};
};
struct EdenEndReceive : NoFields {
  static constexpr EventInfo info{61, "eden_end_receive"};
};
struct CreateProcess : EdenProcessField {
  static constexpr EventInfo info{62, "create_process"};
};
struct KillProcess : EdenProcessField {
  static constexpr EventInfo info{63, "kill_process"};
};
struct AssignThreadToProcess {
  static constexpr EventInfo info{64, "assign_thread_to_process"};
  ThreadId thread;
  u32 eden_process{};
  static constexpr void fields(auto& e, auto&& f) {
    f("thread", e.thread);
    f("eden_process", e.eden_process);
  }
};
// `real_time` counts units of 10 ns.
struct CreateMachine {
  static constexpr EventInfo info{65, "create_machine", is_definition};
  u16 machine{};
  u64 real_time{};
  static constexpr void fields(auto& e, auto&& f) {
    f("machine", e.machine);
    f("real_time", e.real_time);
  }
};
struct KillMachine {
  static constexpr EventInfo info{66, "kill_machine"};
  u16 machine{};
  static constexpr void fields(auto& e, auto&& f) { f("machine", e.machine); }
};
struct SendMessage {
  static constexpr EventInfo info{67, "send_message"};
  u8 tag{};
  u32 sender_process{};
  ThreadId sender_thread;
  u16 receiver_machine{};
  u32 receiver_process{};
  u32 receiver_port{};
  static constexpr void fields(auto& e, auto&& f) {
    f("tag", e.tag);
    f("sender_process", e.sender_process);
    f("sender_thread", e.sender_thread);
    f("receiver_machine", e.receiver_machine);
    f("receiver_process", e.receiver_process);
    f("receiver_port", e.receiver_port);
  }
};
struct ReceiveMessage {
  static constexpr EventInfo info{68, "receive_message"};
  u8 tag{};
  u32 receiver_process{};
  u32 receiver_port{};
  u16 sender_machine{};
  u32 sender_process{};
  u32 sender_thread{};
  u32 bytes{};
  static constexpr void fields(auto& e, auto&& f) {
    f("tag", e.tag);
    f("receiver_process", e.receiver_process);
    f("receiver_port", e.receiver_port);
    f("sender_machine", e.sender_machine);
    f("sender_process", e.sender_process);
    f("sender_thread", e.sender_thread);
    f("bytes", e.bytes);
  }
};
struct SendReceiveLocalMessage {
  static constexpr EventInfo info{69, "send_receive_local_message"};
  u8 tag{};
  u32 sender_process{};
  ThreadId sender_thread;
  u32 receiver_process{};
  u32 receiver_port{};
  static constexpr void fields(auto& e, auto&& f) {
    f("tag", e.tag);
    f("sender_process", e.sender_process);
    f("sender_thread", e.sender_thread);
    f("receiver_process", e.receiver_process);
    f("receiver_port", e.receiver_port);
  }
};

struct InternString {
  static constexpr EventInfo info{42, "intern_string", is_definition};
  Text text;
  u32 string_id{};
  static constexpr void fields(auto& e, auto&& f) {
    f("text", e.text);
    f("string_id", e.string_id);
  }
  void read(WireReader& in) {
    text = in.take(in.rest().size() - sizeof string_id);
    in.read(string_id);
  }
};
struct MerStartParConjunction {
  static constexpr EventInfo info{100, "mer_start_par_conjunction"};
  Address conjunction;
  u32 string_id{};
  static constexpr void fields(auto& e, auto&& f) {
    f("conjunction", e.conjunction);
    f("string_id", e.string_id);
  }
};
struct MerStopParConjunction : ConjunctionField {
  static constexpr EventInfo info{101, "mer_stop_par_conjunction"};
};
struct MerStopParConjunct : ConjunctionField {
  static constexpr EventInfo info{102, "mer_stop_par_conjunct"};
};
struct MerCreateSpark {
  static constexpr EventInfo info{103, "mer_create_spark"};
  Address conjunction;
  u32 spark{};
  static constexpr void fields(auto& e, auto&& f) {
    f("conjunction", e.conjunction);
    f("spark", e.spark);
  }
};
struct MerFutCreate {
  static constexpr EventInfo info{104, "mer_fut_create"};
  Address future;
  u32 string_id{};
  static constexpr void fields(auto& e, auto&& f) {
    f("future", e.future);
    f("string_id", e.string_id);
  }
};
struct MerFutWaitNosuspend : FutureField {
  static constexpr EventInfo info{105, "mer_fut_wait_nosuspend"};
};
struct MerFutWaitSuspended : FutureField {
  static constexpr EventInfo info{106, "mer_fut_wait_suspended"};
};
struct MerFutSignal : FutureField {
  static constexpr EventInfo info{107, "mer_fut_signal"};
};
struct MerLookingForGlobalContext : NoFields {
  static constexpr EventInfo info{108, "mer_looking_for_global_context"};
};
struct MerWorkStealing : NoFields {
  static constexpr EventInfo info{109, "mer_work_stealing"};
};
struct MerReleaseContext : ThreadField {
  static constexpr EventInfo info{110, "mer_release_context"};
};
struct MerEngineSleeping : NoFields {
  static constexpr EventInfo info{111, "mer_engine_sleeping"};
};
struct MerLookingForLocalSpark : NoFields {
  static constexpr EventInfo info{112, "mer_looking_for_local_spark"};
};
struct MerCallingMain : NoFields {
  static constexpr EventInfo info{113, "mer_calling_main"};
};

struct PerfName {
  static constexpr EventInfo info{140, "perf_name", is_definition};
  u32 counter{};
  Text text;
  static constexpr void fields(auto& e, auto&& f) {
    f("counter", e.counter);
    f("text", e.text);
  }
};
struct PerfCounter {
  static constexpr EventInfo info{141, "perf_counter"};
  u32 counter{};
  u64 os_thread{};
  u64 period{};
  static constexpr void fields(auto& e, auto&& f) {
    f("counter", e.counter);
    f("os_thread", e.os_thread);
    f("period", e.period);
  }
};
struct PerfTracepoint {
  static constexpr EventInfo info{142, "perf_tracepoint"};
  u32 counter{};
  u64 os_thread{};
  static constexpr void fields(auto& e, auto&& f) {
    f("counter", e.counter);
    f("os_thread", e.os_thread);
  }
};

using ForeignEvents =
    TypeList<Version, ProgramInvocation, EdenStartReceive, EdenEndReceive, CreateProcess,
             KillProcess, AssignThreadToProcess, CreateMachine, KillMachine, SendMessage,
             ReceiveMessage, SendReceiveLocalMessage, InternString, MerStartParConjunction,
             MerStopParConjunction, MerStopParConjunct, MerCreateSpark, MerFutCreate,
             MerFutWaitNosuspend, MerFutWaitSuspended, MerFutSignal, MerLookingForGlobalContext,
             MerWorkStealing, MerReleaseContext, MerEngineSleeping, MerLookingForLocalSpark,
             MerCallingMain, PerfName, PerfCounter, PerfTracepoint>;

}  // namespace evtool
