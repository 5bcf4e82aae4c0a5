#include "output/exports/stacks.hpp"

namespace evtool::output {

using namespace model;

void write_speedscope(const Profile& profile, const RunInfo& run, OutputBuffer& out) {
  Profile merged = profile.by_function();
  merged.sort_over_time();
  const Measure& measure = merged.measure;
  // speedscope has no unit for events, so those are shown as counts of samples.
  const bool has_unit = measure.unit != Unit::count;
  const auto value = [&](const Weight& weight) { return has_unit ? weight.amount : weight.count; };
  const std::string_view unit = measure.unit == Unit::ns ? "nanoseconds"
                                : has_unit               ? "bytes"
                                                         : "none";
  // Its users take a profile to be of CPU time unless they are told otherwise.
  const bool is_usual = measure.name.empty() || measure.name == "cpu";

  JsonWriter json(out);
  json.open('{').member("$schema", "https://www.speedscope.app/file-format-schema.json");
  json.member("name", run.name).member("exporter", "evtool " EVTOOL_VERSION);
  json.line(0).key("shared").open('{').key("frames").open('[');
  for (const Profile::Function& function : merged.functions) {
    json.line(1).open('{').member("name", function.name);
    if (!function.file.empty()) json.member("file", function.file);
    if (function.line != 0) json.member("line", function.line);
    json.close('}');
    out.flush_if_full();
  }
  json.close(']').close('}');

  json.line(0).key("profiles").open('[').open('{').member("type", "sampled");
  json.member("name", is_usual ? run.name : run.name + " (" + measure.name + ")")
      .member("unit", unit);
  json.member("startValue", 0).member("endValue", value(merged.weight()));
  json.key("samples").open('[');
  for (const Profile::TimedWeight& timed : merged.over_time) {
    const auto path = merged.path_up(timed.node);
    json.line(1).open('[');
    for (auto node = path.rbegin(); node != path.rend(); ++node)
      json.value(merged.function_of(*node));
    json.close(']');
    out.flush_if_full();
  }
  json.close(']').line(0).key("weights").open('[');
  for (const Profile::TimedWeight& timed : merged.over_time) json.value(value(timed.weight));
  json.close(']').close('}').close(']').close('}');
  out.put('\n');
}

}  // namespace evtool::output
