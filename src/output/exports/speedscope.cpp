#include "output/exports/stacks.hpp"

namespace evtool {

void write_speedscope(const Profile& profile, const RunInfo& run, Page& out) {
  Profile merged = profile.by_function();
  merged.sort_over_time();
  const std::uint64_t scale = std::max<std::uint64_t>(merged.period_ns, 1);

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
  json.member("name", run.name).member("unit", merged.period_ns != 0 ? "nanoseconds" : "none");
  json.member("startValue", 0).member("endValue", merged.weight() * scale);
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
  for (const Profile::TimedWeight& timed : merged.over_time) json.value(timed.weight * scale);
  json.close(']').close('}').close(']').close('}');
  out.put('\n');
}

}  // namespace evtool
