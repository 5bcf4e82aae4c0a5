#include "symbols/haskell/own_code.hpp"

#include <filesystem>

#include "base/text.hpp"
#include "rts/libraries.hpp"

namespace evtool::symbols {
namespace {

// The packages whose .cabal files lie in a project's folder, or a little below it.
void add_local_packages(const std::string& project, std::set<std::string, std::less<>>& packages) {
  namespace fs = std::filesystem;
  constexpr int deepest = 2;
  constexpr int most_entries = 5000;
  std::error_code error;
  int seen = 0;
  for (fs::recursive_directory_iterator
           at(project, fs::directory_options::skip_permission_denied, error),
       end;
       !error && at != end && ++seen < most_entries; at.increment(error)) {
    const std::string name = at->path().filename();
    if (at.depth() == deepest || name.starts_with('.') || name.starts_with("dist"))
      at.disable_recursion_pending();
    if (at->path().extension() == ".cabal") packages.insert(at->path().stem());
  }
}

}  // namespace

OwnCode::OwnCode(const std::string& binary_path) {
  // An installed program no longer lies in its project, but is usually named after it.
  std::string_view program = base_name(binary_path);
  strip_suffix(program, "-exe");
  packages_.emplace(program);
  packages_.emplace(std::string(program) + "-lib");
  for (const std::string_view build_tree : {"/.stack-work/", "/dist-newstyle/", "/dist/build/"}) {
    if (contains(binary_path, build_tree))
      add_local_packages(binary_path.substr(0, binary_path.find(build_tree)), packages_);
  }
}

bool OwnCode::has_unit(std::string_view unit) const {
  if (unit.empty() || unit == "main") return true;
  const std::string_view package = rts::package_of_unit(unit);
  return !rts::comes_with_ghc(package) &&
         (contains(unit, "-inplace") || packages_.contains(package));
}

bool OwnCode::has_source(const std::string& path) {
  for (const std::string_view store : {"/nix/store/", "/cabal/store/", "/.cabal/", "/.stack/",
                                       "/.ghcup/", "/dist-newstyle/tmp/", "/libraries/"}) {
    if (contains(path, store)) return false;
  }
  std::error_code ignored;
  return path.starts_with('/') && std::filesystem::is_regular_file(path, ignored);
}

}  // namespace evtool::symbols
