#include "target/address_space.hpp"

#include <unistd.h>

#include "catch.hpp"
#include "target/proc.hpp"

namespace evtool::target {
namespace {

using Located = std::pair<std::string, std::uint64_t>;

Located located(const AddressSpace& space, std::uint64_t address) {
  const FileAddress place = space.locate(address);
  return {place.file != nullptr ? place.file->path() : "", place.address};
}

}  // namespace

TEST_CASE("a new mapping replaces what it overlaps, and leaves a forked copy alone") {
  MappedFiles files;
  AddressSpace space(files, 0);
  space.add({0x1000, 0x5000, 0x100, 1, "/absent/old"});
  const AddressSpace forked(space, 0);
  space.add({0x2000, 0x3000, 0, 2, "/absent/new (deleted)"});
  CHECK(located(space, 0xfff) == Located{"", 0xfff});
  CHECK(located(space, 0x1fff) == Located{"/absent/old", 0x10ff});
  CHECK(located(space, 0x2010) == Located{"/absent/new", 0x10});
  CHECK(located(space, 0x3000) == Located{"/absent/old", 0x2100});
  CHECK(located(space, 0x5000) == Located{"", 0x5000});
  CHECK(located(forked, 0x2010) == Located{"/absent/old", 0x1110});
}

TEST_CASE("an address of this process leads to the same bytes in its file") {
  MappedFiles files;
  AddressSpace space(files, getpid());
  space.read_from_proc();
  const auto* code = reinterpret_cast<const char*>(&located);
  const FileAddress place = space.locate(reinterpret_cast<std::uint64_t>(code));
  REQUIRE((place.file != nullptr && place.file->elf()));
  CHECK(place.file->path() == executable_of(getpid()));
  CHECK(place.file->elf()->bytes_at(place.address).starts_with(std::string_view(code, 16)));
}

}  // namespace evtool::target
