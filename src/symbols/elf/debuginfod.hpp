// Fetches debug files from the servers in DEBUGINFOD_URLS, through elfutils' client and its cache.
#pragma once

#include <string>

namespace evtool::symbols {

// The path of the fetched file. Empty if there is none, no server is named, or libdebuginfod is
// not installed.
std::string fetch_debug_file(const std::string& build_id);

}  // namespace evtool::symbols
