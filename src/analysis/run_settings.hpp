// The runtime of a process, its flags and its ending, as far as the log tells them.
#pragma once

#include <optional>
#include <string>

#include "base/text.hpp"
#include "evtool/events.hpp"
#include "rts/options.hpp"
#include "rts/version.hpp"

namespace evtool::analysis {

struct RunSettings {
  void on(const RawEvent& /*raw*/, const Process& e) {
    if (e.ghc.empty()) return;
    runtime = {rts::parse_version(e.ghc), rts::parse_way(e.way)};
    if (e.rts_flags) flags = *e.rts_flags;
  }
  // Such as `GHC-9.6.6 rts_thr_l`.
  void on(const RawEvent& /*raw*/, const RtsIdentifier& e) {
    std::string_view text = e.text;
    strip_prefix(text, "GHC-");
    const auto words = split(text, ' ');
    runtime = {rts::parse_version(words.front()), rts::parse_way(words.back())};
  }
  void on(const RawEvent& /*raw*/, const ProgramArgs& e) {
    if (flags.empty()) flags = flags_among(e.args);
  }
  void on(const RawEvent& /*raw*/, const ProcessExit& e) {
    if (e.status_known != 0) exit_code = e.exit_code;
  }

  [[nodiscard]] std::optional<bool> is_threaded() const {
    return runtime.way ? std::optional(runtime.way->threaded) : std::nullopt;
  }

  rts::Runtime runtime;
  std::string flags;
  std::optional<int> exit_code;

 private:
  static std::string flags_among(const auto& arguments) {
    std::string found;
    rts::for_each_flag(rts::OptionsLevel::all, "", "", arguments,
                       [&](std::string_view flag) { found.append(flag) += ' '; });
    return found;
  }
};

}  // namespace evtool::analysis
