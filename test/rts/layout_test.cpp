#include "rts/layout.hpp"

#include "catch.hpp"

using namespace evtool;

TEST_CASE("only a released version in the table has a layout") {
  const auto details_size = [](const char* version) {
    const rts::RuntimeLayout* layout = rts::find_layout({rts::parse_version(version), {}});
    return layout != nullptr ? layout->gc_details.size : 0;
  };
  CHECK(details_size("8.10.7") == 136);
  CHECK(details_size("9.4.8") == 136);
  CHECK(details_size("9.6.6") == 144);
  CHECK(details_size("9.14.1") == 144);
  for (const char* unknown :
       {"", "8.8.4", "9.5.20220601", "9.16.1", "10.0.1", "x.y", "9.6", "9..6"})
    CHECK(details_size(unknown) == 0);
}

TEST_CASE("a way is read from the runtime's name for it") {
  CHECK(rts::parse_way("rts_thr_debug_p")->threaded);
  CHECK(rts::parse_way("rts_thr_debug_p")->profiled);
  CHECK_FALSE(rts::parse_way("rts_v")->threaded);
  CHECK_FALSE(rts::parse_way("rts_l_dyn")->profiled);
  for (const char* other : {"", "rts", "rts_", "rts_eval", "rts_v_", "thr"})
    CHECK_FALSE(rts::parse_way(other));
}

TEST_CASE("an IPE key is an address only in the versions where that is known") {
  CHECK(rts::code_of_ipe_key({rts::Version{9, 6}, rts::Way{}}, 0x1000) == 0x1010);
  CHECK(rts::code_of_ipe_key({rts::Version{9, 6}, rts::Way{.profiled = true}}, 0x1000) == 0x1020);
  CHECK_FALSE(rts::code_of_ipe_key({rts::Version{9, 16}, rts::Way{}}, 0x1000));
}
