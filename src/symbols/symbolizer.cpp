#include "symbols/symbolizer.hpp"

#include <cxxabi.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "base/plain_text.hpp"
#include "base/text.hpp"
#include "symbols/debug_files.hpp"
#include "symbols/haskell_name.hpp"
#include "symbols/source_span.hpp"

namespace evtool {
namespace {

std::string demangle(const char* name) {
  if (!std::string_view(name).starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(name, nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : name;
}

// GCC's clones (`f.part.0`, `f.cold`) belong to their function, and so do the RTS's entry points.
std::string c_name(std::string_view symbol) {
  symbol = symbol.substr(0, symbol.find_first_of(".@", 1));
  if (symbol.starts_with("stg_")) {
    strip_suffix(symbol, "_info");
    if (strip_suffix(symbol, "zh")) return std::string(symbol) + "#";
  }
  return demangle(std::string(symbol).c_str());
}

std::string qualified(std::string_view module, std::string_view name) {
  return name.empty() || module.empty() ? std::string(name) : fmt::format("{}.{}", module, name);
}

// GHC names a local binding `outer.inner`.
std::string_view outermost(std::string_view name) {
  const bool is_operator =
      !name.empty() && !is_lower(name[0]) && !is_upper(name[0]) && name[0] != '_';
  if (!is_operator) return name.substr(0, name.find('.'));
  for (std::size_t dot = name.find('.', 1); dot < name.size() - 1; dot = name.find('.', dot + 1)) {
    if (is_lower(name[dot + 1]) || name[dot + 1] == '\\' || name[dot + 1] == '(')
      return name.substr(0, dot);
  }
  return name;
}

// `Main.show (ShowT)` says more than `Main.show` and is the same function.
bool is_same_function(const std::string& a, const std::string& b) {
  return a.substr(0, a.find(" (")) == b.substr(0, b.find(" ("));
}

std::vector<ElfSymbol> best_symbols(const ElfFile& binary, const ElfFile* debug_file) {
  auto symbols = debug_file != nullptr ? debug_file->code_symbols() : std::vector<ElfSymbol>();
  return symbols.empty() ? binary.code_symbols() : symbols;
}

bool has_haskell(const ElfFile& file) {
  return contains(file.section(".comment").bytes, "GHC ") ||
         base_name(file.path()).starts_with("libHS") ||
         contains(file.section(".dynstr").bytes, "libHS") ||
         contains(file.section(".rodata").bytes, "GHC RTS");
}

}  // namespace

Symbolizer::Symbolizer(std::shared_ptr<const ElfFile> binary,
                       const std::vector<std::string>& debug_dirs)
    : binary_(std::move(binary)),
      debug_file_(find_debug_file(*binary_, debug_dirs)),
      symbols_(best_symbols(*binary_, debug_file_.get())),
      dwarf_(debug_file_ ? *debug_file_ : *binary_),
      procedures_(*binary_),
      may_be_haskell_(has_haskell(*binary_)) {}

Resolved Symbolizer::resolve(std::uint64_t address) {
  Resolved resolved;
  const DebugPlace place = dwarf_.find(address);
  resolved.file = place.file;
  resolved.line = place.line;
  resolved.column = place.column;
  if (const ElfSymbol* symbol = symbols_.covering(address)) {
    name_from_symbol(resolved, *symbol);
  } else {
    name_without_symbol(resolved, address);
  }
  if (place.haskell && !resolved.raw_name.starts_with("stg_")) name_from_dwarf(resolved, place);
  if (!resolved.function.empty()) {
    resolved.group.clear();
  } else if (resolved.procedure != 0) {
    const std::string_view owner =
        resolved.module.empty() ? base_name(binary_->path()) : resolved.module;
    resolved.group = fmt::format("<local {:#x} in {}>", resolved.procedure, owner);
  }
  return resolved;
}

void Symbolizer::name_from_symbol(Resolved& resolved, const ElfSymbol& symbol) const {
  const auto haskell = parse_haskell_symbol(symbol.name);
  if (!haskell) {
    resolved.function = c_name(symbol.name);
    resolved.raw_name = demangle(symbol.name);
    return;
  }
  resolved.module = haskell->module;
  resolved.procedure = symbol.address;
  resolved.raw_name = qualified(haskell->module, haskell->binder);
  std::string name = written_name(haskell->binder);
  // `f1` may be the body of `f`, or a function of its own such as `foldl1`. Only a wrapper `f`
  // that just jumps to it settles that.
  if (!name.empty() && is_digit(name.back())) {
    const std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    bool is_body = haskell->module == "Main" && stem == "main";
    for (const ElfSymbol& next : symbols_.after(symbol.address, 2)) {
      is_body =
          is_body || (procedures_.jumps_to(next.address, symbol.address) &&
                      parse_haskell_symbol(next.name) == HaskellSymbol{haskell->module, stem});
    }
    if (is_body) name = stem;
  }
  resolved.function = qualified(haskell->module, name);
}

void Symbolizer::name_without_symbol(Resolved& resolved, std::uint64_t address) const {
  if (!binary_->is_code(address)) return;
  if (const auto start = procedures_.c_function(address)) {
    resolved.group = fmt::format("<C function {:#x} in {}>", *start, base_name(binary_->path()));
    return;
  }
  if (!may_be_haskell_) return;
  if (const char* frame = procedures_.special_frame(address)) {
    resolved.function = resolved.raw_name = frame;
    return;
  }
  const ElfSymbol* before = symbols_.before(address);
  const auto start = procedures_.haskell_procedure(
      address, before != nullptr ? before->address + before->size : 0);
  if (!start) return;
  // -fexpose-internal-symbols puts a label without a size at the start of the info table.
  constexpr std::uint64_t largest_info_table = 64;
  if (before != nullptr && before->size == 0 && *start - before->address <= largest_info_table &&
      parse_haskell_symbol(before->name)) {
    name_from_symbol(resolved, {*start, 0, before->name});
    return;
  }
  resolved.procedure = *start;
  // Local code precedes the exported function that uses it, in the same module.
  for (const ElfSymbol& next : symbols_.after(address, 1)) {
    if (const auto haskell = parse_haskell_symbol(next.name)) resolved.module = haskell->module;
  }
}

void Symbolizer::name_from_dwarf(Resolved& resolved, const DebugPlace& place) {
  if (resolved.raw_name.empty() && parse_haskell_symbol(place.linkage_name)) {
    name_from_symbol(resolved, {place.procedure, 0, place.linkage_name.data()});
  }
  resolved.procedure = place.procedure;
  if (const auto unit = parse_haskell_symbol(place.unit_symbol)) resolved.module = unit->module;
  if (resolved.raw_name.empty()) {
    std::string_view unique = place.linkage_name;
    strip_suffix(unique, "_info");
    const std::string_view joint = place.source_name.empty() ? "" : "_";
    resolved.raw_name =
        qualified(resolved.module, fmt::format("{}{}{}", place.source_name, joint, unique));
  }
  const std::string noted = qualified(resolved.module, outermost(place.source_name));
  if (!noted.empty() && !is_same_function(noted, resolved.function)) resolved.function = noted;

  const std::string procedure_name = resolved.function;
  name_from_source(resolved);
  if (!noted.empty() && !is_same_function(procedure_name, resolved.function)) {
    // The procedure's own note may be of code from another module, so go by its line too.
    const DebugPlace entry = dwarf_.find(place.procedure);
    const SourceIndex* index = source(std::string(entry.file));
    const std::string outer = index != nullptr
                                  ? qualified(index->module(), index->function_at(entry.line))
                                  : procedure_name;
    if (outer != resolved.function) resolved.inlined_into = outer;
  }
}

void Symbolizer::name_from_source(Resolved& resolved) {
  const SourceIndex* index = source(resolved.file);
  if (index == nullptr || index->function_at(resolved.line).empty()) return;
  resolved.module = index->module();
  resolved.function = qualified(index->module(), index->function_at(resolved.line));
}

void Symbolizer::improve(Resolved& resolved, const Provenance& provenance) {
  const SourceSpan span = parse_source_span(provenance.location);
  if (resolved.line != 0) return;
  if (resolved.function.empty()) resolved.module = provenance.module;
  resolved.file = span.file;
  resolved.line = span.line;
  resolved.column = span.column;
  const std::string labelled = qualified(provenance.module, outermost(provenance.label));
  if (!labelled.empty() && !is_same_function(labelled, resolved.function))
    resolved.function = labelled;
  if (resolved.raw_name.empty()) resolved.raw_name = qualified(provenance.module, provenance.label);
  if (!resolved.function.empty()) resolved.group.clear();
}

const SourceIndex* Symbolizer::source(const std::string& path) {
  const auto [entry, is_new] = sources_.try_emplace(path);
  const bool literate = path.ends_with(".lhs");
  if (is_new && (literate || path.ends_with(".hs"))) {
    struct stat text {};
    struct stat built {};
    const auto stamp = [](const struct stat& s) {
      return std::pair(s.st_mtim.tv_sec, s.st_mtim.tv_nsec);
    };
    // A file edited since the build has other lines.
    if (stat(path.c_str(), &text) == 0 && S_ISREG(text.st_mode) &&
        fstat(binary_->descriptor(), &built) == 0 && stamp(text) <= stamp(built)) {
      try {
        entry->second.emplace(read_text_file(path, largest_source_file), literate);
      } catch (const Error&) {
        return nullptr;  // The names from DWARF stand.
      }
    }
  }
  return entry->second ? &*entry->second : nullptr;
}

}  // namespace evtool
