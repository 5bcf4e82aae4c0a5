#include "target/available_memory.hpp"

#include <fstream>

#include "base/temporary_folder.hpp"
#include "catch.hpp"

namespace evtool::target {

TEST_CASE("the tightest control group of either version bounds the memory, less its cached files") {
  const TemporaryFolder folder;
  const std::string mount = folder.file("cgroup");
  const auto write = [&](const std::string& name, const char* text) {
    const std::filesystem::path path = mount + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  };
  write("/pod/memory.max", "1000\n");
  write("/pod/memory.stat", "file 500\nanon 300\nanon_thp 7\n");
  write("/pod/server/memory.max", "max\n");
  CHECK(available_in_control_groups("0::/pod/server\n", mount) == 700);
  CHECK(available_in_control_groups("0::/\n", mount) == UINT64_MAX);

  // A container sees its own group at the top, but the host's name for it.
  write("/memory/memory.limit_in_bytes", "900\n");
  write("/memory/memory.stat", "rss 1\ntotal_cache 400\ntotal_rss 250\ntotal_rss_huge 0\n");
  CHECK(available_in_control_groups("5:cpu:/\n4:memory:/docker/1f\n0::/\n", mount) == 650);
  write("/memory/memory.stat", "total_rss 950\n");
  CHECK(available_in_control_groups("4:memory:/\n", mount) == 0);
}

}  // namespace evtool::target
