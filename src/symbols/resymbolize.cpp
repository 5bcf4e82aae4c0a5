#include "symbols/resymbolize.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "eventlog/framer.hpp"
#include "rts/layout.hpp"
#include "symbols/elf/debug_files.hpp"
#include "symbols/frame_names.hpp"

namespace evtool::symbols {
namespace {

using File = std::shared_ptr<const ElfFile>;

bool stands_in_for(const ElfFile& file, const BinaryInfo& binary) {
  return file.build_id() == binary.build_id &&
         (!binary.build_id.empty() || base_name(file.path()) == base_name(binary.path));
}

std::vector<File> open_given(const std::vector<std::string>& paths, const FrameTable& table,
                             const std::string& log_name) {
  std::vector<File> files;
  for (const std::string& path : paths) {
    const File& file = files.emplace_back(std::make_shared<const ElfFile>(path));
    if (std::ranges::none_of(table.binaries(), [&](const auto& entry) {
          return stands_in_for(*file, entry.second);
        })) {
      throw Error(
          fmt::format("{}: its build id {} is not that of any binary in {}; give the very build "
                      "that was recorded",
                      path, file->build_id(), log_name));
    }
  }
  return files;
}

File find_file(const BinaryInfo& binary, const std::vector<File>& given,
               const std::vector<std::string>& debug_dirs, std::vector<std::string>& warnings) {
  for (const File& file : given) {
    if (stands_in_for(*file, binary)) return file;
  }
  if (!binary.path.starts_with('/')) return nullptr;
  if (binary.build_id.empty()) {
    warnings.push_back(binary.path +
                       " had no build id to show that it is unchanged, so its names stay as they "
                       "were; give --exe if it is");
    return nullptr;
  }
  std::string trouble;
  try {
    auto file = std::make_shared<const ElfFile>(binary.path);
    if (file->build_id() == binary.build_id) return file;
    trouble = fmt::format("{} is refused: its build id is {}, not the recorded {}", binary.path,
                          file->build_id(), binary.build_id);
  } catch (const Error& error) {
    trouble = error.what();
  }
  if (File debug_file = find_by_build_id(binary.build_id, binary.path, debug_dirs))
    return debug_file;
  warnings.push_back(trouble + "; its names stay as they were");
  return nullptr;
}

// IPE events hold run-time addresses, and a log does not say where a file was loaded. So they help
// only with an executable that is loaded at its link-time addresses, as GHC links one by default.
struct LoggedProvenance {
  struct Supplier {
    rts::Runtime runtime;
    ProvenanceTable* table;
  };

  void on(const RawEvent& raw, const Process& e) {
    if (e.ghc.empty()) return;
    const auto [entry, is_first] = by_executable.try_emplace(std::string(e.executable));
    if (is_first)
      suppliers[raw.process] = {{rts::parse_version(e.ghc), rts::parse_way(e.way)}, &entry->second};
  }
  void on(const RawEvent& raw, const Ipe& e) {
    const auto supplier = suppliers.find(raw.process);
    if (supplier == suppliers.end()) return;
    if (const auto code = rts::code_of_ipe_key(supplier->second.runtime, e.info_table))
      supplier->second.table->add(*code, e);
  }

  std::map<std::string, ProvenanceTable> by_executable;
  std::map<u32, Supplier> suppliers;  // The first process of each executable, by its number.
};

auto quality(const FrameInfo& info) {
  return std::tuple(info.naming == naming::function, info.line != 0, info.naming != naming::none);
}

}  // namespace

Resymbolized resymbolize(Input& input, ByteSink& output, const std::vector<std::string>& binaries,
                         const std::vector<std::string>& debug_dirs) {
  input.make_seekable();
  FrameTable table;
  LoggedProvenance provenance;
  u64 names_ns = ~u64{0};
  Framer first(input.stream());
  first.for_each([&](const RawEvent& event) {
    dispatch(event, table);
    dispatch(event, provenance);
    if (event.kind == kind_of<Frame>) names_ns = std::min(names_ns, event.time_ns);
  });
  if (!first.layout().declares(Symbol::info.id) || first.layouts().size() != 1) {
    throw Error(input.name() +
                ": not a recording, so it has no addresses to name; make one with `evtool record`");
  }
  const auto given = open_given(binaries, table, input.name());

  Header header = first.layout().header();
  if (!first.diagnostics().complete()) header.declare(partial_source_type());
  Writer writer(output, header);
  Framer(input.stream()).for_each([&](const RawEvent& event) {
    if (event.kind != kind_of<Symbol> && event.kind != kind_of<StringDef>) writer.write(event);
  });

  std::map<u32, std::vector<u32>> frames_by_binary;
  for (const auto& [id, frame] : table.frames())
    frames_by_binary[frame.binary].push_back(frame.frame);
  Resymbolized result;
  SymbolWriter symbols(writer, names_ns);
  for (auto& entry : frames_by_binary) {
    std::vector<u32>& frames = entry.second;
    std::ranges::sort(frames);
    const BinaryInfo* info = table.frame(frames[0]).binary;
    const auto write_better = [&](std::size_t i, const FrameInfo& fresh) {
      const FrameInfo old = table.frame(frames[i]);
      // A name that came with a line may have come from source that is no longer here.
      const FrameInfo& best = quality(fresh) > quality(old) ? fresh : old;
      symbols.write(frames[i], best);
      ++result.frames;
      result.named_before += old.naming == naming::function ? 1 : 0;
      result.named += best.naming == naming::function ? 1 : 0;
      result.with_lines += best.line != 0 ? 1 : 0;
    };
    const File file =
        info != nullptr ? find_file(*info, given, debug_dirs, result.warnings) : nullptr;
    if (!file) {
      for (std::size_t i = 0; i < frames.size(); ++i) write_better(i, {});
      continue;
    }
    std::vector<u64> addresses;
    addresses.reserve(frames.size());
    for (const u32 frame : frames) addresses.push_back(table.frame(frame).address);
    Symbolizer symbolizer(file, debug_dirs);
    if (!symbolizer.warning().empty()) result.warnings.push_back(symbolizer.warning());
    name_frames(symbolizer, addresses, provenance.by_executable[info->path], write_better);
  }
  result.diagnostics = first.diagnostics();
  writer.finish();
  return result;
}

}  // namespace evtool::symbols
