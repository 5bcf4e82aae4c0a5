"""Code that was written for a release's headers still builds against the installed library, and works."""
from pathlib import Path

import pytest

from support import LOGS, RELEASES, install, messages, parse_json, report, run

pytestmark = [pytest.mark.unsanitized, pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)]


def library_of(release):
    return parse_json((release / "library.json").read_text())


@pytest.mark.other_tools
def test_each_header_compiles_alone(release, tmp_path):
    include = install(tmp_path)[0] / "include"
    for header in library_of(release)["headers"]:
        run("c++", "-std=c++20", "-fsyntax-only", "-I", include, "-xc++", "-", input=f"#include <{header}>\n")


def test_events_keep_their_fields_and_a_program_works(release, tmp_path):
    lines = ["using namespace evtool;"]
    for name, event in library_of(release)["events"].items():
        lines += [f'static_assert({name}::info.id == {event["id"]} && {name}::info.name == "{event["name"]}");']
        lines += [f"static_assert(kind_of<{name}> != unknown_kind);"]
        for field, kind in event["fields"].items():
            lines += [f"static_assert(std::is_same_v<decltype({name}::{field}), {kind}>);"]
    # One unit holds both, as parsing the headers is most of the time.
    Path("user.cpp").write_text("\n".join([f'#include "{release / "library_user.cpp"}"', *lines, ""]))
    run("c++", "-std=c++20", "-O0", "user.cpp", *install(tmp_path / "root")[1], "-o", "user")
    source = LOGS / "gc-par-N2-ghc9.0.2.eventlog"
    assert run("./user", source, "written").stdout == f"{report('info', source)['events']} events\n"
    assert messages("written", "--strict") == ["typed", "raw", "copied"]
